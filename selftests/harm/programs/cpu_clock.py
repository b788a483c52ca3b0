# SPDX-License-Identifier: GPL-2.0-only
"""Counts the timings of a little work that read as zero. A timer on that clock makes it coarse."""

import time

from common import report

zeros = 0
for _ in range(1000):
    before = time.process_time()
    sum(range(20000))
    zeros += time.process_time() == before
report(zeros=zeros)
