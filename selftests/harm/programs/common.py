# SPDX-License-Identifier: GPL-2.0-only
"""What the programs share. None of them knows of extmem, unless it says so."""

import json

MIB = 2**20


class Cycle:
    """Garbage that only the cycle collector frees."""

    def __init__(self, size=4 * MIB):
        self.pixels, self.me = b"x" * size, self


def churn(count=100):
    for _ in range(count):
        Cycle()


def peak():
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) // 1024


def report(**figures):
    """Prints the figures as JSON, with the peak of resident memory in MiB."""
    print(json.dumps({"peak": peak(), **figures}), flush=True)
