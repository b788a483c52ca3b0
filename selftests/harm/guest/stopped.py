# SPDX-License-Identifier: GPL-2.0-only
"""usage: stopped.py idle|busy MIB

A worker for extmem-load --exec, which has disabled gc and knows nothing of extmem. It makes MIB
of garbage, before it goes to sleep or after the start.
"""

import gc
import sys


def churn():
    for _ in range(int(sys.argv[2])):
        cycle = [b"x" * 2**20]
        cycle.append(cycle)


gc.disable()
if sys.argv[1] == "idle":
    churn()
print("ready", flush=True)
if sys.argv[1] == "idle":
    sys.stdin.read()
else:
    sys.stdin.readline()
    churn()
print(f"made {int(sys.argv[2]) * 2**20}")
