# SPDX-License-Identifier: GPL-2.0-only
"""Runs real programs plain, with forced collections and under "extmemctl run", and judges them.

A figure is the peak RSS over the start in MiB, or the CPU seconds of the program's loop.
The forced run has a collection every few items. The exit status is 1 if a mark was missed.
"""

import argparse
import functools
import json
import os
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from catalog import HERE, PROGRAMS, PROGRAMS_DIR, WATCH, Program

Figures = dict[str, float]

OVER_FORCED_MIB = 64
CPU_RATIO = 1.15
BIG_HEAP_MIB = 256
BIG_HEAP_CPU_RATIO = 1.5
HEALTHY_COLLECTIONS = 3
LIMIT = "256M"
TIMEOUT_S = 1200


class Failed(Exception):
    pass


@dataclass
class Row:
    cells: list[str]
    marks: list[tuple[str, float, float]]  # what, how much, and the most that is allowed

    def misses(self) -> list[str]:
        return [f"{what} {value:.4g} > {most:.4g}" for what, value, most in self.marks if value > most]


def start(program: Program, way: str, wrapper: list[str], **env: str) -> subprocess.CompletedProcess[str]:
    """The way is plain, forced, own, run or watch."""
    command = program.command(watch=way == "watch")
    if way == "forced":
        env["FORCE_GC"] = "1"
        command[1:1] = ["--expose-gc"] if program.interpreter == "node" else []
    elif way == "own":
        env.update([program.own.split("=", 1)])
    elif way == "run":
        command = ["extmemctl", "run", "--", *command]
    return subprocess.run(["timeout", str(TIMEOUT_S), *wrapper, *command], cwd=PROGRAMS_DIR,
                          env=program.environment() | env, capture_output=True, text=True)


def figures_of(done: subprocess.CompletedProcess[str], way: str) -> Figures:
    if done.returncode:
        raise Failed(f"{way}: status {done.returncode}: {' '.join(done.stderr.split())[-200:]}")
    figures: Figures = json.loads(done.stdout)
    return figures


def measure(program: Program, ways: list[str], rounds: int, **env: str) -> list[Figures]:
    """The median of interleaved runs, for each way."""
    runs = [[figures_of(start(program, way, [], **env), way) for way in ways] for _ in range(rounds)]
    return [{key: median(one[key] for one in same) for key in same[0]} for same in zip(*runs)]


def cells(*all_figures: Figures) -> list[str]:
    return [f"{figures['excess']:5.0f} MiB {figures['cpu']:6.2f} s" for figures in all_figures]


def against_forced(program: Program, rounds: int, way: str = "run", **env: str) -> Row:
    plain, forced, ours = measure(program, ["plain", "forced", way], rounds, **env)
    row = Row(cells(plain, forced, ours), [])
    if program.healthy:
        row.cells.append(f"full collections: {plain['collections']:.0f} plain, {ours['collections']:.0f}")
        row.marks = [("full collections", ours["collections"], plain["collections"] + HEALTHY_COLLECTIONS),
                     ("CPU", ours["cpu"], CPU_RATIO * plain["cpu"])]
    elif program.disables_gc:
        row.cells.append("left alone, as its collector is off")
    else:
        row.marks = [("MiB", ours["excess"], forced["excess"] + OVER_FORCED_MIB),
                     ("CPU", ours["cpu"], CPU_RATIO * max(plain["cpu"], forced["cpu"]))]
    return row


def ten_times(program: Program, rounds: int) -> Row:
    [once], [long] = measure(program, ["run"], rounds), measure(program, ["run"], 1, TIMES="10")
    return Row(cells(once, long), [("MiB", long["excess"], 1.25 * once["excess"] + 16)])


def big_heap(program: Program, rounds: int) -> Row:
    plain, ours = measure(program, ["plain", "run"], rounds, BIG_HEAP="1")
    return Row(cells(plain, ours), [("MiB", ours["excess"], BIG_HEAP_MIB),
                                    ("CPU", ours["cpu"], BIG_HEAP_CPU_RATIO * plain["cpu"])])


def beside_own(program: Program, rounds: int) -> Row:
    own, ours = measure(program, ["own", "run"], rounds)
    return Row([*cells(own, ours), program.own], [])


def limited(program: Program, rounds: int) -> Row:
    """This one needs a guest."""
    outcomes = []
    for way in "plain", "run":
        done = start(program, way, [str(HERE / "limited"), LIMIT])
        killed = done.returncode == 137
        outcomes.append("killed" if killed else cells(figures_of(done, way))[0])
    return Row(outcomes, [("kills", killed, 0)])


@dataclass
class Variant:
    title: str
    columns: list[str]
    judge: Callable[[Program, int], Row]
    for_disabled_gc: bool = False
    suits: Callable[[Program], object] = lambda program: True


def under_allocator(name: str, library: str) -> Variant:
    """PHP's extensions crash behind another allocator, even without extmem."""
    return Variant(f"With {name} preloaded", ["plain", "forced", "extmemctl run"],
                   functools.partial(against_forced, LD_PRELOAD=library),
                   suits=lambda program: program.interpreter != "php")


VARIANTS = {
    "base": Variant(f"No limit: at most forced + {OVER_FORCED_MIB} MiB, for {CPU_RATIO}x the greater CPU",
                    ["plain", "forced", "extmemctl run"], against_forced, for_disabled_gc=True),
    "long": Variant("Ten times as long: within a quarter and 16 MiB", ["once", "ten times"], ten_times),
    "jemalloc": under_allocator("jemalloc", "libjemalloc.so.2"),
    "mimalloc": under_allocator("mimalloc", "libmimalloc.so.2"),
    "big": Variant(f"Beside a big heap: at most {BIG_HEAP_MIB} MiB, for {BIG_HEAP_CPU_RATIO}x the CPU",
                   ["plain", "extmemctl run"], big_heap),
    "own": Variant("Beside the runtime's best own option, tuned by hand", ["own option", "extmemctl run"],
                   beside_own, suits=lambda program: program.own),
    "watch": Variant("Watch mode, with no preload", ["plain", "forced", "watched"],
                     functools.partial(against_forced, way="watch"),
                     suits=lambda program: program.interpreter in WATCH),
    "limit": Variant(f"Under a limit of {LIMIT}, in a guest: no kill", ["plain", "extmemctl run"], limited,
                     for_disabled_gc=True),
}


def show(name: str, library: str, columns: list[str]) -> None:
    print(f"{name:16}{library:16}" + "  ".join(cell.rjust(18) for cell in columns), flush=True)


def run_variant(name: str, programs: list[Program], rounds: int) -> list[str]:
    """Prints its table, and returns its misses."""
    variant, misses = VARIANTS[name], []
    print(f"\n{variant.title}")
    show("program", "library", variant.columns)
    for program in filter(variant.suits, programs):
        if program.disables_gc and not variant.for_disabled_gc:
            continue
        try:
            row = variant.judge(program, rounds)
            columns, missed = row.cells, row.misses()
        except Failed as error:
            columns, missed = [], [f"failed, {error}"]
        show(program.name, program.library, columns + [f"MISSED: {miss}" for miss in missed])
        misses += [f"{program.name}, {name}: {miss}" for miss in missed]
    return misses


def run_in_guest(programs: list[Program]) -> list[str]:
    """The guest runs this script. Its table passes through, and its misses come back."""
    command = [str(HERE.parent / "vm/run"), "--full-cpu", "--timeout", str(300 * len(programs)), "--",
               sys.executable, "-B", str(Path(__file__).resolve()), "--variants", "limit",
               "--programs", *(program.name for program in programs)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as guest:
        assert guest.stdout
        for line in guest.stdout:
            if line.startswith("Missed:"):
                break
            print(line, end="", flush=True)
        misses = [line.strip() for line in guest.stdout]
    return misses or ([f"limit: the guest ended with status {guest.returncode}"] if guest.returncode else [])


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", nargs="*", choices=[p.name for p in PROGRAMS], metavar="NAME")
    parser.add_argument("--variants", nargs="*", choices=list(VARIANTS))
    parser.add_argument("--watch", action="store_true", help="add the variant of that name")
    parser.add_argument("--rounds", type=int, default=3, choices=range(1, 100), metavar="N")
    return parser.parse_args()


def main() -> int:
    options = parse_arguments()
    chosen = [program for program in PROGRAMS if not options.programs or program.name in options.programs]
    programs = [program for program in chosen if program.is_installed()]
    variants = options.variants or [name for name in VARIANTS if name != "watch"]
    misses = []
    for name in dict.fromkeys(variants + ["watch"] * options.watch) if programs else []:
        if name == "limit" and "EXTMEM_GUEST" not in os.environ:
            misses += run_in_guest(programs)
        else:
            misses += run_variant(name, programs, options.rounds)

    if programs != chosen:
        print("\nLeft out, for want of their packages:", *(p.name for p in chosen if p not in programs))
    print()
    print(f"Missed: {len(misses) or 'nothing'}", *misses, sep="\n  ")
    return 1 if misses or not programs else 0


if __name__ == "__main__":
    sys.exit(main())
