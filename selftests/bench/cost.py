# SPDX-License-Identifier: GPL-2.0-only
"""What the calls cost: in C, from scripts, at a process's start, and in watch mode."""

import os
import subprocess
import time

from table import column, interleave, run, show, spread, verdict

BUILT = os.environ["EXTMEM_BUILD"] + "/selftests/bench/cost"
SCRIPTS = "selftests/bench/scripts/loops"
ROUNDS = 7

RUNTIMES = {
    "Lua": (["lua5.4"], ["-l", "extmem.watch"], f"{SCRIPTS}.lua"),
    "Node": (["node"], ["-r", "extmem/watch"], f"{SCRIPTS}.js"),
    "Python": (["/usr/bin/python3"], ["-m", "extmem"], f"{SCRIPTS}.py"),
}


def calls() -> None:
    runs = [run(["node", "-e", f"require('{BUILT}/cost.node')"]) for _ in range(ROUNDS)]
    rows = [["call", "ns", "to its peer", "mark"]]
    for label, key, peer, most in [
        ("V8: napi_adjust_external_memory, up and down", "v8", "", None),
        ("set + release, inline", "inline", "v8", 1 / 3),
        ("set + release, through the shared library", "symbol", "v8", 1),
        ("set + release, from another thread", "one", "v8", 2),
        ("set + release, from each of two others", "two", "v8", None),
        ("pending, with nothing pending", "pending", "", 1),
        ("malloc + free, 64 bytes", "malloc", "", None),
        ("extmem_malloc + extmem_free", "counted", "malloc", 1.5),
    ]:
        judged = [one[key] / one[peer] for one in runs] if peer else column(runs, key)
        rows.append([label, spread(column(runs, key), 1), spread(judged, 2) if peer else "",
                     verdict(judged, most)])
    show(f"Calls in C: the median and range of {ROUNDS} runs", rows)


def scripts() -> None:
    rows = [["runtime", "an object alone, ns", "with its size set, ns"]]
    for name, (command, _, script) in RUNTIMES.items():
        results = interleave({how: [*command, script, how] for how in ("bare", "sized")}, ROUNDS)
        rows.append([name, *(spread(column(runs, "ns")) for runs in results.values())])
    show("Making and dropping a small object in a script", rows)


def watching() -> None:
    rows = [["runtime", "CPU, watched to plain", "mark"]]
    for name, (command, flags, script) in RUNTIMES.items():
        results = interleave({"plain": [*command, script, "work"],
                              "watched": [*command, *flags, script, "work"]}, 6 * ROUNDS)
        # The difference is far below the noise of one run, which only ever adds.
        plain, watched = (sorted(column(runs, "ns"))[:3] for runs in results.values())
        slowdown = [ours / theirs for ours, theirs in zip(watched, plain)]
        rows.append([name, spread(slowdown, 3), verdict(slowdown, 1.02)])
    show(f"Watch mode with no native garbage: the fastest 3 of {6 * ROUNDS} runs", rows)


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
scripts()
watching()
starting()
