# SPDX-License-Identifier: GPL-2.0-only
"""What extmem costs the virtual machines' own tools, which make no native garbage.

Their compilers work on other threads and never twice alike, so this compares CPU time and not
instructions. Arguments choose tools. The status is 1 if a tool's output changed.
"""

import hashlib
import os
import re
import resource
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from drivers import DRIVERS
from table import show, spread, verdict

TOP = Path(__file__).resolve().parents[3]
ROUNDS = int(os.environ.get("ROUNDS", 9))
MARK = 1.02


def javac(folder: Path) -> list[str]:
    sources = [path for path in TOP.glob("selftests/**/*.java") if "org.opencv" not in path.read_text()]
    return ["javac", "-d", str(folder / "out"), *map(str, sources)]


TOOLS = {"java": javac}


def run(command: list[str], folder: Path) -> tuple[float, str, int]:
    """Returns the CPU seconds, a digest of all that was written, and how often extmem collected."""
    out, ledger = folder / "out", folder / "ledger"
    shutil.rmtree(out, ignore_errors=True)
    ledger.write_text("")
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, check=True, capture_output=True,
                          env=os.environ | {"EXTMEM_LEDGER": str(ledger)})
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    written = [done.stdout, done.stderr, *map(Path.read_bytes, filter(Path.is_file, sorted(out.rglob("*"))))]
    collections = sum(map(int, re.findall(r" collections=(\d+)", ledger.read_text())))
    return sum(after[:2]) - sum(before[:2]), hashlib.sha256(b"".join(written)).hexdigest(), collections


def row(name: str) -> list[str]:
    with TemporaryDirectory() as folder:
        command = TOOLS[name](Path(folder))
        pairs = [(run(command, Path(folder)), run(["extmemctl", "run", "--", *command], Path(folder)))
                 for _ in range(ROUNDS)]
    ratios = [ours[0] / plain[0] for plain, ours in pairs]
    is_same = len({digest for pair in pairs for _, digest, _ in pair}) == 1
    return [TOOLS[name].__name__.replace("_", " "), spread([plain[0] for plain, _ in pairs], 2),
            spread(ratios, 3), spread([ours[2] for _, ours in pairs]), "same" if is_same else "DIFFERENT",
            verdict(ratios, MARK)]


rows = [row(name) for name in sys.argv[1:] or TOOLS if name in DRIVERS]
show(f"Tools with no native garbage under extmemctl run, in {ROUNDS} pairs of runs",
     [["tool", "plain, CPU s", "ratio", "collections", "output", "mark"], *rows])
sys.exit(any("DIFFERENT" in cells for cells in rows))
