# SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
import extmem


class Frame:
    def __init__(self) -> None:
        self.pixels = bytearray(205 * 1024)
        self.redraw = lambda: self  # a cycle, which only a collection frees
        extmem.set_size(self, len(self.pixels))


for _ in range(7200):
    Frame()
stats = extmem.stats()
print(f"peak {stats['peak_bytes'] >> 20} MiB, {stats['mode']}")
