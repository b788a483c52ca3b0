# SPDX-License-Identifier: GPL-2.0-only
"""Measures a loop: its peak RSS over the start in MiB, and its CPU seconds, as JSON.

FORCE_GC=1 collects every few items, as people do by hand. TIMES=n runs n times as long.
BIG_HEAP=1 keeps 100 MB of small objects alive. meter.js and meter.lua do the same.
"""

import gc
import json
import os
import time


def kib(key):
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) for line in status if line.startswith(key))


def length(count):
    return count * int(os.environ.get("TIMES", 1))


class Meter:
    def __init__(self, every):
        self.every, self.items = every, 0
        self.heap = [[n] for n in range(850_000)] if os.environ.get("BIG_HEAP") else None
        with open("/proc/self/clear_refs", "w") as peak:
            peak.write("5")
        self.rss, self.cpu = kib("VmRSS"), time.process_time()

    def count_item(self):
        self.items += 1
        if os.environ.get("FORCE_GC") and self.items % self.every == 0:
            gc.collect()

    def figures(self):
        return {"excess": round((kib("VmHWM") - self.rss) / 1024), "cpu": time.process_time() - self.cpu}


def measure(count, every, item):
    meter = Meter(every)
    for i in range(1, length(count) + 1):
        item(i)
        meter.count_item()
    return meter.figures()


def loop(count, every, item):
    print(json.dumps(measure(count, every, item)))
