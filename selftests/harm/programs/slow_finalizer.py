# SPDX-License-Identifier: GPL-2.0-only
"""Each finalizer lets go of the GIL. A collection on another thread would block Python's own."""

import time

from common import Cycle, report


class Request(Cycle):
    def __del__(self):
        time.sleep(0.0001)


for _ in range(5000):
    Request(64 << 10)
    sum(range(10000))
report()
