# SPDX-License-Identifier: GPL-2.0-only
"""What the calls cost: in C, and what the library adds to a process's start."""

import os
import subprocess
import time

from table import column, run, show, spread, verdict

BUILT = os.environ["EXTMEM_BUILD"] + "/selftests/bench/cost"
ROUNDS = 7


def calls() -> None:
    runs = [run(["node", "-e", f"require('{BUILT}/cost.node')"]) for _ in range(ROUNDS)]
    rows = [["call", "ns", "to its peer", "mark"]]
    for label, key, peer, most in [
        ("V8: napi_adjust_external_memory, up and down", "v8", "", None),
        ("set + release, inline", "inline", "v8", 1 / 3),
        ("set + release, through the shared library", "symbol", "v8", 1),
        ("set + release, from another thread", "one", "v8", 0.5),
        ("set + release, from each of two others", "two", "v8", 0.5),
        ("pending, with nothing pending", "pending", "", 1),
        ("malloc + free, 64 bytes", "malloc", "", None),
        ("extmem_malloc + extmem_free", "counted", "malloc", 1.5),
    ]:
        judged = [one[key] / one[peer] for one in runs] if peer else column(runs, key)
        rows.append([label, spread(column(runs, key), 1), spread(judged, 2) if peer else "",
                     verdict(judged, most)])
    show(f"Calls in C: the median and range of {ROUNDS} runs", rows)


def start_us(command: list[str]) -> float:
    began = time.perf_counter()
    for _ in range(200):
        subprocess.run(command, check=True)
    return (time.perf_counter() - began) / 200 * 1e6


def starting() -> None:
    commands = {"an empty program": [f"{BUILT}/bare"], "linked with libextmem": [f"{BUILT}/linked"],
                "and making a heap": [f"{BUILT}/linked", "heap"]}
    times = [[start_us(command) for command in commands.values()] for _ in range(ROUNDS)]
    show("From exec to exit", [["program", "us"]] +
         [[name, spread([one[i] for one in times])] for i, name in enumerate(commands)])


calls()
starting()
