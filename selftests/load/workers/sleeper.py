# SPDX-License-Identifier: GPL-2.0-only
"""Knows nothing of extmem. It drops 150 MiB that is in old cycles, and waits for its input to end."""

import gc
import sys


class Frame:
    def __init__(self):
        self.me, self.pixels = self, bytearray(b"x") * 2**20


held = [Frame() for _ in range(150)]
gc.collect()
del held
print("ready", flush=True)
sys.stdin.read()
