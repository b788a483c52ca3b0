# SPDX-License-Identifier: GPL-2.0-only
"""Touching .dt caches an accessor that points back at the series of 8 MB."""

import meter
import numpy
import pandas

meter.loop(200, 4, lambda i: pandas.Series(numpy.arange(i, i + 1_000_000).view("datetime64[ns]")).dt.tz)
