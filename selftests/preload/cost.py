# SPDX-License-Identifier: GPL-2.0-only
"""What the preload costs: instructions in a program that does little but allocate, and a start."""

import os
import re
import subprocess
import time
from statistics import median

from table import show, verdict

PRELOADED = {"LD_PRELOAD": os.environ["EXTMEM_BUILD"] + "/lib/libextmem-preload.so"}
TREES = "selftests/preload/trees.lua"
STARTS = 2000


def instructions(command: list[str], env: dict[str, str]) -> int:
    done = subprocess.run(["valgrind", "--tool=callgrind", "--callgrind-out-file=/dev/null", *command],
                          check=True, stderr=subprocess.PIPE, text=True, env=os.environ | env)
    return int(re.findall(r"Collected : (\d+)", done.stderr)[0])


def allocating() -> None:
    rows = [["program", "instructions", "preloaded", "ratio", "mark"]]
    for name, command, env, most in [
        ("Lua 5.4, the preload alone", ["lua5.4", TREES], {"EXTMEM_MODE": "off"}, 1.035),
        ("Lua 5.4, with its driver", ["lua5.4", TREES], {}, 1.035),
        ("Perl, which has no driver", ["perl", "-e", "my $s = [qw(a b c)] for 1..200000"], {}, None),
    ]:
        plain, ours = instructions(command, env), instructions(command, env | PRELOADED)
        rows.append([name, f"{plain:,}", f"{ours:,}", f"{ours / plain:.4f}", verdict([ours / plain], most)])
    show("Programs that do little but allocate, by callgrind", rows)


def start_ms(env: dict[str, str]) -> float:
    began = time.perf_counter()
    os.waitpid(os.posix_spawn("/bin/true", ["true"], env), 0)
    return (time.perf_counter() - began) * 1e3


def starting() -> None:
    plain, ours = map(median, zip(*((start_ms({}), start_ms(PRELOADED)) for _ in range(STARTS))))
    show(f"A program with no runtime, from exec to exit: the median of {STARTS} runs",
         [["plain, ms", "preloaded", "later by", "mark"],
          [f"{plain:.3f}", f"{ours:.3f}", f"{ours - plain:.3f}", verdict([ours - plain], 0.5)]])


allocating()
starting()
