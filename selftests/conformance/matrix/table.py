#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""usage: table.py [LOGS]

Compares the manual's table of platforms with what has just passed, and prints TAP. A row must
have passed each of its tests, and whatever was run must be in the table.
"""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from docutils import nodes
from docutils.core import publish_doctree

PAGE = Path("Documentation/platforms.rst")

# The rows that selftests/ports runs, and the table's word for each of the tests that they name.
PORTS = {"musl": "musl, Debian", "arm64": "arm64, Debian"}
PORT_WORDS = {"kmod/": "module", "lib/": "library", "references/": "library", "preload": "preload",
              "runtimes/lua/": "api", "conformance": "conformance", "ports/packages": "packages"}


def claims() -> list[str]:
    """As "Node 26, conda-forge: api". The roles that only Sphinx knows are no errors here."""
    page = publish_doctree(PAGE.read_text(), settings_overrides={"report_level": 5})
    body, = page.findall(nodes.tbody)
    rows = ([cell.astext() for cell in row.children] for row in body.children)
    return [f"{platform}, {source}: {word}" for platform, source, words in rows
            for word in re.split(r",\s*", words)]


def lines_of(log: Path, pattern: str) -> list[tuple[str, str]]:
    return re.findall(pattern, log.read_text(errors="replace"), re.MULTILINE) if log.exists() else []


def results(logs: Path) -> Iterator[tuple[str, bool]]:
    for verdict, case in lines_of(logs / "conformance-matrix-versions.sh.log", r"^(ok|not ok) \d+ (.*)"):
        yield case, verdict == "ok"
    for port, row in PORTS.items():
        for verdict, test in lines_of(logs / f"ports-{port}.sh.log", r"^# (ok|FAIL) +\S+ +(\S+) +\d+ passed"):
            yield from ((f"{row}: {word}", verdict == "ok")
                        for part, word in PORT_WORDS.items() if part in test)


def main() -> int:
    logs = Path(sys.argv[1] if sys.argv[1:] else os.environ["EXTMEM_BUILD"] + "/test-logs/host")
    passed: dict[str, bool] = {}
    for case, ok in results(logs):
        passed[case] = passed.get(case, True) and ok
    claimed = claims()
    faults = {case: "" if passed.get(case) else "it failed" if case in passed else "it was not run"
              for case in claimed}
    faults |= {case: f"{PAGE} leaves it out" for case in passed if case not in claimed}

    print(f"TAP version 13\n1..{len(faults)}")
    for number, (case, fault) in enumerate(faults.items(), 1):
        print(f"not ok {number} {case} ({fault})" if fault else f"ok {number} {case}")
    return any(faults.values())


sys.exit(main())
