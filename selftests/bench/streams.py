# SPDX-License-Identifier: GPL-2.0-only
"""usage: streams.py PLOT

7,200 frames in each runtime, beside the runtime's own way to hear of them.
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from typing import Any

from table import Runs, column, interleave, ratios, run, show, spread, verdict

ROUNDS = 3
NODE = ["node", "selftests/runtimes/node/programs/stream.js"]
LUA = "selftests/runtimes/lua/stream.lua"
PYTHON = ["/usr/bin/python3", "selftests/runtimes/python/stream.py"]

# Fixed, so that glibc trims alike on both sides, and neither is timed on page faults.
ALLOCATOR = {"MALLOC_MMAP_THRESHOLD_": str(2**20), "MALLOC_TRIM_THRESHOLD_": str(2**31 - 1)}

rows = [["stream", "uncharged, MiB", "own call, MiB", "extmem, MiB", "mark", "CPU to own call", "mark"]]


def add_row(name: str, results: dict[str, Runs], most_mib: float | None, most_cpu: float | None) -> None:
    """With no mark for memory, the mark is the own call's."""
    ours, own = results["extmem"], results.get("own")
    cpu = ratios(ours, own, "cpu") if own else []
    excess = column(ours, "excess")
    rows.append([name, spread(column(results["uncharged"], "excess")),
                 spread(column(own, "excess")) if own else "-", spread(excess),
                 verdict(excess, most_mib or median(column(results["own"], "excess"))),
                 spread(cpu, 2) if own else "-", verdict(cpu, most_cpu)])


def node(*shape: str) -> dict[str, list[str]]:
    return {name: [*NODE, *shape, "--mode", mode]
            for name, mode in [("uncharged", "uncharged"), ("own", "v8"), ("extmem", "extmem")]}


def lua(interpreter: str, *shape: str) -> dict[str, list[str]]:
    return {name: [interpreter, LUA, how, *shape]
            for name, how in [("uncharged", "uncharged"), ("own", "step"), ("extmem", "set_size")]}


def python(*shape: str) -> dict[str, list[str]]:
    return {"uncharged": [*PYTHON, "uncharged", *shape], "extmem": [*PYTHON, "set_size", *shape]}


def at_60_hz(*shape: str) -> dict[str, Any]:
    """Once, and side by side, since each takes two minutes and is mostly asleep."""
    commands = node("--hz", "60", "--trace", *shape)
    with ThreadPoolExecutor() as pool:
        return dict(zip(commands, pool.map(lambda c: [run(c, **ALLOCATOR)], commands.values())))


def plot(results: dict[str, Any]) -> str:
    top = max(max(runs[0]["trace"]) for runs in results.values()) // 100 * 100 + 100
    parts = ['<rect width="760" height="290" fill="white"/>',
             '<text x="70" y="18">Excess memory of Node making 205 KiB frames at 60 Hz</text>']
    for mib in range(0, top + 1, 100 * (top // 700 + 1)):
        y = 260 - 230 * mib / top
        parts.append(f'<path d="M70 {y:.0f}h540" stroke="#ddd"/>'
                     f'<text x="64" y="{y + 4:.0f}" text-anchor="end">{mib} MiB</text>')
    parts += [f'<text x="{70 + 4.5 * s}" y="280" text-anchor="middle">{s} s</text>'
              for s in range(0, 121, 20)]
    for name, label, colour in [("uncharged", "uncharged", "#777"), ("own", "V8's own call", "#c07800"),
                                ("extmem", "extmem", "#0072b2")]:
        trace = results[name][0]["trace"]
        points = " ".join(f"{70 + 540 * i / len(trace):.1f},{260 - 230 * mib / top:.0f}"
                          for i, mib in enumerate(trace))
        parts.append(f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="1.5"/>'
                     f'<text x="616" y="{264 - 230 * max(trace) / top:.0f}" fill="{colour}">'
                     f'{label}, {results[name][0]["excess"]:.0f} MiB</text>')
    return ('<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 760 290" width="760" '
            'font-family="sans-serif" font-size="12">\n' + "\n".join(parts) + "\n</svg>\n")


with ThreadPoolExecutor() as both:
    small, big = both.map(lambda shape: at_60_hz(*shape), [[], ["--big"]])
Path(sys.argv[1]).write_text(plot(small))
add_row("Node, 60 Hz", small, 20, 1)
add_row("Node, 60 Hz, big heap", big, 20, 1)
for title, commands, most_mib, most_cpu in [
    ("Node", node(), 20, 1),
    ("Node, big heap", node("--big"), 20, 0.25),
    ("Node, held", node("--held", "60"), 60, 1.5),
    ("Node, held, big heap", node("--held", "60", "--big"), 60, 1.5),
    ("Lua, incremental", lua("lua5.4", "incremental"), 32, None),
    ("Lua, incremental, big heap", lua("lua5.4", "incremental", "big"), None, 1),
    ("Lua, generational, big heap", lua("lua5.4", "generational", "big"), None, 1.5),
    ("LuaJIT", lua("luajit"), 32, None),
    ("Python", python(), 64, None),
    ("Python, held, big heap", python("held", "big"), 200, None),
]:
    add_row(title, interleave(commands, ROUNDS, **ALLOCATOR), most_mib, most_cpu)
pool = ["node", "selftests/runtimes/node/programs/pool.js", "2000"]
add_row("Node, pool", interleave({"uncharged": pool, "extmem": [*pool, "charged"]}, 1), 200, None)
show(f"Excess memory: the median and range of {ROUNDS} runs; one at 60 Hz and of the pool", rows)
print(f"The plot is in {sys.argv[1]}")
