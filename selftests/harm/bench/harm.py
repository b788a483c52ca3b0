# SPDX-License-Identifier: GPL-2.0-only
"""What extmem costs a program that does not need it. Arguments choose runtimes, or "latency"."""

import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from drivers import DRIVERS, MODES, Driver
from table import column, interleave, least_cpu, show, spread, verdict

HERE = Path(__file__).resolve().parent
MARKS = {"ordinary": 2, "malloc": 3.5}
ROUNDS = {"python": 4, "node": 12, "lua": 15, "luajit": 30}
# These make each run of a runtime take the same instructions as the last.
STEADY = {"node": ["--predictable", "--random-seed=1", "--hash-seed=1"]}
TIMED_RUNS = 7


def work(driver: Driver) -> Path:
    return HERE / Path(driver.subject).with_stem("work")


def instructions(driver: Driver, mode: str, kind: str, rounds: int) -> list[int]:
    """For each thread, the first one first."""
    with TemporaryDirectory() as folder:
        callgrind = ["valgrind", "-q", "--tool=callgrind", "--trace-children=yes", "--fair-sched=yes",
                     "--separate-threads=yes", f"--callgrind-out-file={folder}/out"]
        command = driver.command(mode, work(driver), kind, rounds, options=STEADY.get(driver.name, []))
        subprocess.run(["env", "PYTHONHASHSEED=0", *callgrind, *command], check=True)
        return [int(count) for path in sorted(Path(folder).glob("out-*"))
                for count in re.findall(r"^totals: (\d+)", path.read_text(errors="replace"), re.M)]


def cpu_ratios(driver: Driver, kind: str) -> dict[str, float]:
    """Callgrind slows a program and adds to its RSS. The meter reacts to both, so time it as well."""
    least = least_cpu({mode: driver.command(mode, work(driver), kind, 10 * ROUNDS[driver.name])
                       for mode in ("plain", *MODES)}, TIMED_RUNS)
    return {mode: least[mode] / least["plain"] for mode in MODES}


def added(counts: dict[str, int], mode: str) -> float:
    return 100 * (counts[mode] / counts["plain"] - 1)


def cost_rows(driver: Driver, kind: str) -> list[list[str]]:
    """A run of no rounds is subtracted, and is shown as the cost of starting."""
    start, whole, first = {}, {}, {}
    for mode in "plain", *MODES:
        empty, full = (instructions(driver, mode, kind, rounds) for rounds in (0, ROUNDS[driver.name]))
        start[mode], whole[mode], first[mode] = sum(empty), sum(full) - sum(empty), full[0] - empty[0]
    cpu = cpu_ratios(driver, kind)
    return [[f"{driver.name}, {kind}", mode, f"{whole['plain'] / 1e6:.0f}",
             f"{(start[mode] - start['plain']) / 1e6:.1f}", f"{added(first, mode):.1f}",
             f"{added(whole, mode):.1f}", verdict([added(whole, mode)], MARKS[kind]), f"{cpu[mode]:.2f}"]
            for mode in MODES]


def show_latency() -> None:
    program = HERE.parent / "programs/fragmented.py"
    results = interleave({mode: DRIVERS["python"].command(mode, program) for mode in ("plain", *MODES)}, 3)
    show("Python with a million holes in malloc's heap: the longest request with no collection, in 3 runs",
         [["mode", "longest, ms", "mark"]] +
         [[mode, spread(column(runs, "longest"), 1),
           verdict([max(column(runs, "longest"))], None if mode == "plain" else 5)]
          for mode, runs in results.items()])


chosen = sys.argv[1:] or ["latency", *ROUNDS]
if "latency" in chosen:
    show_latency()
if set(chosen) & set(ROUNDS):
    show("Instructions that extmem adds to programs with no native garbage, by callgrind",
         [["program", "mode", "plain, M", "start, +M", "main thread, +%", "all threads, +%", "mark",
           "CPU without callgrind"]] +
         [row for name in ROUNDS if name in chosen
          for kind in MARKS for row in cost_rows(DRIVERS[name], kind)])
