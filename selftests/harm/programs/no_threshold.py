# SPDX-License-Identifier: GPL-2.0-only
"""Turns the collector off in Python's other way, with a threshold of zero."""

import gc

from common import churn, report

gc.set_threshold(0)
collections = []
gc.callbacks.append(lambda phase, info: collections.append(phase))
churn()
report(collections=len(collections) // 2)
