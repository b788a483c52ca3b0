# SPDX-License-Identifier: GPL-2.0-only
"""usage: worker.py busy|idle MIB

A worker for extmem-load --exec. It makes MIB of frames in cycles: after the start and
keeping none, or before it, dropping them only as it goes to sleep.
"""

import gc
import sys

import extmem

FRAME = 205 * 1024
frames = int(sys.argv[2]) * 2**20 // FRAME


class Frame:
    def __init__(self):
        self.me, self.pixels = self, bytearray(FRAME)
        extmem.set_size(self, FRAME)


if sys.argv[1] == "idle":
    held = [Frame() for _ in range(frames)]
    gc.collect()
    del held
print("ready", flush=True)
if sys.argv[1] == "idle":
    sys.stdin.read()
else:
    sys.stdin.readline()
    for _ in range(frames):
        Frame()
print(f"made {frames * FRAME}\ncollections {extmem.stats()['collections']}")
