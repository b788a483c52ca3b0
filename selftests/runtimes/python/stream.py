# SPDX-License-Identifier: GPL-2.0-only
"""usage: stream.py uncharged|set_size|numpy|keep [held] [big]

Makes 7,200 frames, each in a cycle, and prints what that cost as JSON. "numpy" makes
250 arrays of 8 MiB, and "keep" holds 1 GiB of them; neither reports anything.
"""

import gc
import json
import re
import sys
import time
from collections import deque
from pathlib import Path

from cases import Cycle

FRAME = 205 * 1024
options = set(sys.argv[1:])
if "set_size" in options:
    import extmem
if options & {"numpy", "keep"}:
    import numpy


def status(field):
    return int(re.search(field + r":\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def make():
    wrapper = Cycle()
    wrapper.pixels = numpy.ones(2**20) if options & {"numpy", "keep"} else bytearray(FRAME)
    if "set_size" in options:
        extmem.set_size(wrapper, FRAME, "frame")
    return wrapper


objects = [[] for _ in range(1400000 if "big" in options else 0)]
window = deque(maxlen=None if "keep" in options else 60 if "held" in options else 0)
Path("/proc/self/clear_refs").write_text("5")
rss, clock = status("VmRSS"), time.process_time()
for count in range(128 if "keep" in options else 250 if "numpy" in options else 7200):
    window.append(make())
    # The young collections of a program that does other work too. They make held frames old.
    if "held" in options and count % 60 == 0:
        gc.collect(1)
cost = {"excess": round(status("VmHWM") - rss, 1), "cpu": (time.process_time() - clock) * 1000}
print(json.dumps(cost | (sys.modules["extmem"].stats() if "extmem" in sys.modules else {})))
