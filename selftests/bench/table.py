# SPDX-License-Identifier: GPL-2.0-only
"""What the benchmarks share: interleaved runs, and their median and range."""

import json
import os
import re
import resource
import subprocess
from collections.abc import Sequence
from statistics import median

Runs = list[dict[str, float]]


def run(command: Sequence[str], **env: str) -> dict[str, float]:
    """The command prints its figures as JSON."""
    done = subprocess.run(command, check=True, stdout=subprocess.PIPE, env=os.environ | env)
    figures: dict[str, float] = json.loads(done.stdout)
    return figures


def instructions(command: Sequence[str], **env: str) -> int:
    done = subprocess.run(["valgrind", "--tool=callgrind", "--callgrind-out-file=/dev/null", *command],
                          check=True, capture_output=True, text=True, env=os.environ | env)
    return int(re.findall(r"Collected : (\d+)", done.stderr)[0])


def timed(command: Sequence[str], folder: str | None = None, **env: str) -> tuple[float, bytes]:
    """Its CPU seconds and its output. Children count, so a profiler's own helper does."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, check=True, capture_output=True, cwd=folder, env=os.environ | env)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, done.stdout + done.stderr


def least_cpu(commands: dict[str, list[str]], rounds: int, folder: str | None = None) -> dict[str, float]:
    """The least CPU seconds of each command, in interleaved runs."""
    runs = [{name: timed(command, folder)[0] for name, command in commands.items()} for _ in range(rounds)]
    return {name: min(times[name] for times in runs) for name in commands}


def interleave(commands: dict[str, list[str]], rounds: int, **env: str) -> dict[str, Runs]:
    results: dict[str, Runs] = {name: [] for name in commands}
    for _ in range(rounds):
        for name, command in commands.items():
            results[name].append(run(command, **env))
    return results


def column(runs: Runs, key: str) -> list[float]:
    return [figures[key] for figures in runs]


def ratios(runs: Runs, peer: Runs, key: str) -> list[float]:
    return [ours[key] / theirs[key] for ours, theirs in zip(runs, peer)]


def spread(values: list[float], digits: int = 0) -> str:
    low, middle, high = (f"{value:.{digits}f}" for value in (min(values), median(values), max(values)))
    return middle if low == high else f"{middle} ({low}-{high})"


def verdict(values: list[float], most: float | None) -> str:
    return "" if most is None else f"<= {most:.3g} {'met' if median(values) <= most else 'MISSED'}"


def show(title: str, rows: list[list[str]]) -> None:
    widths = [max(len(row[i]) for row in rows) for i in range(len(rows[0]))]
    print(f"\n{title}")
    for row in rows:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip(), flush=True)
