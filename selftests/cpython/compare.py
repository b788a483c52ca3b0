# SPDX-License-Identifier: GPL-2.0-only
"""Run CPython's own tests with extmem, and compare each result with the plain one."""

import argparse
import os
import re
import subprocess
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

SUITES = ["multiprocessing_spawn", "multiprocessing_forkserver", "multiprocessing_fork", "asyncio",
          "subprocess", "signal", "weakref", "threading", "multiprocessing_main_handling", "os", "gc",
          "sqlite3"]
WAYS = {
    "plain": [sys.executable],
    "module": [sys.executable, "-m", "extmem"],
    "run": ["extmemctl", "run", "--", sys.executable],
}
TIMEOUT_S = 1200

Results = dict[str, str]


class Broken(Exception):
    """The suite gave no results that are worth comparing."""


def read_results(path: Path) -> Results:
    """A test that ran several times, or has subtests, gets all of its outcomes."""
    outcomes: dict[str, set[str]] = {}
    for case in ElementTree.parse(path).iter("testcase"):
        found = {child.tag for child in case} & {"failure", "error", "skipped"}
        outcomes.setdefault(case.attrib["name"], set()).update(found or {"passed"})
    return {name: " and ".join(sorted(found)) for name, found in outcomes.items()}


def run_suite(folder: Path, way: str, suite: str, *options: str) -> Results:
    """In one process, since regrtest would start its workers without "-m extmem"."""
    xml, log, ledger = (folder / f"{suite}.{kind}" for kind in ("xml", "log", "ledger"))
    folder.mkdir(parents=True, exist_ok=True)
    xml.unlink(missing_ok=True)
    ledger.unlink(missing_ok=True)
    # "-m test" looks in the current folder first, and only the fetched copy has these tests.
    cwd = folder.parent / "fetched" if suite == "sqlite3" else folder
    # A shell's background job ignores SIGINT, and some of the tests send it.
    command = ["env", "--default-signal", f"EXTMEM_LEDGER={ledger}", *WAYS[way], "-m", "test", "-v",
               f"--timeout={TIMEOUT_S}", f"--junit-xml={xml}", *options, f"test_{suite}"]
    with log.open("w") as output:
        child = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output,
                                 cwd=cwd)
        child.wait()
    if not xml.exists() or not (results := read_results(xml)):
        xml.unlink(missing_ok=True)
        raise Broken(f"it ended with status {child.returncode} and no results: see {log}")
    if way != "plain" and not (ledger.exists() and re.search(f" pid={child.pid} heaps=[1-9]",
                                                             ledger.read_text(errors="replace"))):
        raise Broken(f"extmem made no heap in the process that ran it: see {log}")
    return results


def plain_results(out: Path, suite: str) -> Results:
    """They are kept until the interpreter or the user changes."""
    folder = out / f"plain-{zlib.crc32(sys.version.encode()):08x}-{os.geteuid()}"
    cached = folder / f"{suite}.xml"
    return read_results(cached) if cached.exists() else run_suite(folder, "plain", suite)


def differences(out: Path, way: str, suite: str, plain: Results) -> list[str]:
    """Some tests fail now and then by themselves, so a plain result that differs is taken again.

    A result with extmem never is: that would hide a fault that comes only now and then.
    """
    ours = run_suite(out / way, way, suite)
    names = sorted(name for name in plain.keys() | ours.keys() if plain.get(name) != ours.get(name))
    known = [f"--match={name}" for name in names if name in plain]
    again = run_suite(out / "plain-again", "plain", suite, *known) if known else {}
    return [f"{name}: {plain.get(name, 'absent')} plain, but {ours.get(name, 'absent')} here"
            for name in names if name not in again or again[name] != ours.get(name)]


def compare(out: Path, suite: str, ways: list[str]) -> bool:
    same = True
    for way in ways:
        try:
            plain = plain_results(out, suite)
            faults = [] if way == "plain" else differences(out, way, suite, plain)
            summary = f"{len(plain)} tests" + (f"; see {out / way / suite}.log" if faults else "")
        except Broken as error:
            faults, summary = [str(error)], "no results"
        print("\n    ".join([f"{'DIFFERS' if faults else 'ok':8}{suite}, {way}: {summary}", *faults]),
              flush=True)
        same = same and not faults
    return same


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the folder for logs and for the plain results")
    parser.add_argument("--ways", nargs="+", choices=WAYS, required=True)
    parser.add_argument("--tests", nargs="+", default=[""], metavar="WORD",
                        help="only the suites whose names begin with one of these")
    args = parser.parse_args()
    for word in args.tests:
        if not any(suite.startswith(word) for suite in SUITES):
            parser.error(f"no suite begins with '{word}'; there are: {' '.join(sorted(SUITES))}")
    suites = [suite for suite in SUITES if suite.startswith(tuple(args.tests))]
    # The tests sleep for most of their time.
    with ThreadPoolExecutor(2 * len(os.sched_getaffinity(0))) as pool:
        same = list(pool.map(lambda suite: compare(args.out.resolve(), suite, args.ways), suites))
    print(f"{sum(same)} of {len(same)} suites give the same results as plain")
    return 0 if all(same) else 1


sys.exit(main())
