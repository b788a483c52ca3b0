# SPDX-License-Identifier: GPL-2.0-only
"""usage: one_copy.py LIBRARY

A binding that links libextmem.so takes 100 MiB and charges it. Reports what all heaps show.
"""

import ctypes
import json
import os
import subprocess
import sys
import time

from common import MIB, report

binding = ctypes.CDLL(sys.argv[1])
assert binding.take(100 * MIB) == 0
kept = b"x" * (40 * MIB)


def charged():
    stats = subprocess.check_output(["extmemctl", "stats", "--json", "--pid", str(os.getpid())])
    return [heap["bytes"] / MIB for heap in json.loads(stats)["heaps"]]


# When Python's heap shows the bytes that were taken last, the meter has seen the binding's too.
while sum(charged()) < 130:
    until = time.process_time() + 0.02
    while time.process_time() < until:
        pass
report(heaps=len(charged()), charged=sum(charged()))
