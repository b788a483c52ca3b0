# SPDX-License-Identifier: GPL-2.0-only
"""Make frames that only a collection frees, and print the most MiB charged at once."""

import extmem


class Frame:
    def __init__(self) -> None:
        self.pixels = bytearray(b"x") * (205 * 1024)
        self.cycle = self
        extmem.set_size(self, len(self.pixels))


for _ in range(2000):
    Frame()

print(extmem.stats()["peak_bytes"] >> 20, extmem.stats()["mode"])
