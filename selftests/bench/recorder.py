# SPDX-License-Identifier: GPL-2.0-only
"""What record costs beside many descriptors, and what report needs for a long recording."""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from table import show, spread, verdict

DESCRIPTORS = 15000
SECONDS = 10
ROUNDS = 3
# It makes its heap, if it is to have one, half way through.
CROWD = f"""
import os, sys, time
files = [os.open("/dev/null", os.O_RDONLY) for _ in range({DESCRIPTORS})]
time.sleep({SECONDS / 2})
if sys.argv[1] == "heap":
    import extmem
    files.append(extmem.set_size(sys, 1, "new heap"))
    print(time.monotonic(), flush=True)
time.sleep({SECONDS / 2})
"""


def cpu_seconds(pid: int) -> float:
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e9


def record(kind: str, relation: str) -> tuple[float, float]:
    """The recorder's percentage of a core, and the milliseconds until it wrote of the heap."""
    crowd = [sys.executable, "-c", CROWD, kind]
    command = {"command": ["--", *crowd], "stranger": ["--", "sleep", str(SECONDS)],
               "one of all": ["--duration", f"{SECONDS}s"]}[relation]
    with tempfile.TemporaryFile("w+") as made, tempfile.NamedTemporaryFile("r") as recording:
        other = subprocess.Popen(["true"] if relation == "command" else crowd, stdout=made)
        recorder = subprocess.Popen(["extmemctl", "record", "--pages", "-o", recording.name, *command],
                                    stdout=made)
        start, noticed, seen = time.monotonic(), float("inf"), ""
        while time.monotonic() - start < SECONDS - 0.5:
            time.sleep(0.01)
            seen += recording.read()
            if '"new heap":' in seen:
                noticed = min(noticed, time.monotonic())
        share = 100 * cpu_seconds(recorder.pid) / (time.monotonic() - start)
        recorder.wait()
        other.wait()
        made.seek(0)
        return share, 1000 * (noticed - float(made.read() or 0))


def record_row(kind: str, relation: str) -> list[str]:
    shares, delays = map(list, zip(*(record(kind, relation) for _ in range(ROUNDS))))
    return [relation, kind, spread(shares, 1), verdict(shares, 10),
            spread(delays) if kind == "heap" and relation != "stranger" else "-"]


def report_row(hours: int) -> list[str]:
    report = subprocess.Popen(["extmemctl", "report", "-o", os.devnull, "-"], stdin=subprocess.PIPE,
                              text=True)
    assert report.stdin
    print(json.dumps({"format": "extmem-recording", "version": 1}), file=report.stdin)
    for i in range(hours * 36000):
        figures = dict.fromkeys(["processes", "heaps", "bytes", "rss", "peak_rss", "ceiling", "limit",
                                 "collections", "futile_collections", "collect_ns"], i)
        types = {f"type {(i // 100 + n) % 5000}": i for n in range(8)}
        print(json.dumps({"event": "sample", "ms": 100 * i, **figures, "types": types}), file=report.stdin)
    report.stdin.flush()
    peak_kib = int(Path(f"/proc/{report.pid}/status").read_text().split("VmHWM:")[1].split()[0])
    report.communicate()
    assert not report.returncode
    return [str(hours), f"{peak_kib / 1024:.1f}"]


def main() -> None:
    resource.setrlimit(resource.RLIMIT_NOFILE, (DESCRIPTORS + 100, DESCRIPTORS + 100))
    cases = [("plain", "command"), ("heap", "command"), ("heap", "stranger"), ("plain", "one of all"),
             ("heap", "one of all")]
    show(f"record beside a process with {DESCRIPTORS} descriptors",
         [["that process is", "kind", "% of a core", "mark", "ms to notice"],
          *(record_row(*case) for case in cases)])
    show("report of a recording with 8 types in each sample",
         [["hours", "MiB to read it"], *(report_row(hours) for hours in (1, 8, 24))])


if __name__ == "__main__":
    main()
