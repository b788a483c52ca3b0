# SPDX-License-Identifier: GPL-2.0-only
"""Lists a file's cases, or runs the one that is named."""

import sys
import time


def run(names):
    if sys.argv[1:]:
        names["test_" + sys.argv[1]]()
    else:
        print("\n".join(name[5:] for name in names if name.startswith("test_")))


def eventually(condition, pause=0.002):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        if pause:
            time.sleep(pause)


class Cycle:
    def __init__(self):
        self.me = self
