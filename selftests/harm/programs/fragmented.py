# SPDX-License-Identifier: GPL-2.0-only
"""A cache with a million holes in malloc's heap, then requests that leave a little garbage.

Reports the longest request in which no collection ran, in ms.
"""

import gc
import random
import time

from common import Cycle, report

random.seed(1)
cache = [bytes(random.randrange(490, 700)) for _ in range(2_000_000)]
for i in random.sample(range(0, len(cache), 2), len(cache) // 2):
    cache[i] = None
# malloc sorts its new holes during these.
for _ in range(100_000):
    reply = bytes(2000)
phases, longest = [], 0.0
gc.callbacks.append(lambda phase, info: phases.append(phase))
for _ in range(40000):
    began, seen = time.perf_counter(), len(phases)
    for _ in range(200):
        reply = bytes(2000)
    Cycle(205 << 10)
    if len(phases) == seen:
        longest = max(longest, time.perf_counter() - began)
report(longest=longest * 1000)
