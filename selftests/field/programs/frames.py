# SPDX-License-Identifier: GPL-2.0-only
"""polars carries its own allocator. Each step of a query keeps a bound method, and a frame of 8 MB."""

import meter
import polars


class Step:
    def __init__(self, frame):
        self.frame, self.on_done = frame, self.total

    def total(self):
        return self.frame["n"].sum()


source = polars.DataFrame({"n": range(1_000_000)})
meter.loop(200, 4, lambda i: Step(source.select(polars.col("n") + i)).on_done())
