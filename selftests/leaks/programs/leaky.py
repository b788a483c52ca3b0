# SPDX-License-Identifier: GPL-2.0-only
"""usage: leaky.py lxml|pillow idle|busy

Leaks in that library, beside an innocent table in NumPy and garbage. Then it prints the
resident bytes that the leak took, and goes on making garbage or waits for input.
"""

import gc
import sys

import numpy

kept = []


def resident():
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) for line in status if line.startswith("RssAnon")) * 1024


def leak_in_lxml():
    from lxml import etree
    feed = b"<feed>%s</feed>" % (b'<entry id="1"><title>News</title></entry>' * 5000)
    return lambda: [etree.fromstring(feed) for _ in range(70)]  # the leak in lxml


def leak_in_pillow():
    from PIL import Image
    return lambda: [Image.new("RGB", (1000, 1000), "teal") for _ in range(50)]  # the leak in pillow


def drop_garbage():
    cycle = [numpy.ones(2**20)]
    cycle.append(cycle)


leak = globals()[f"leak_in_{sys.argv[1]}"]()
table = numpy.ones(100 * 2**17)
untouched = numpy.zeros(2**27)
before = resident()
kept.append(leak())
leaked = resident() - before
if sys.argv[2] == "idle":
    gc.disable()
for _ in range(16):
    drop_garbage()
print(leaked, flush=True)
while sys.argv[2] == "busy":
    drop_garbage()
sys.stdin.read()
