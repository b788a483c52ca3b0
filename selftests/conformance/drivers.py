# SPDX-License-Identifier: GPL-2.0-only
"""The drivers under test. A new one adds a program to subjects/, and runtimes/NAME.py with a DRIVER.

TEST_PYTHON, TEST_NODE and TEST_LUA name other interpreters.
TEST_PRELOAD is a sanitizer's runtime.
"""

import os
import runpy
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

BUILD = Path(os.environ["EXTMEM_BUILD"])
SUBJECTS = Path(__file__).resolve().parent / "subjects"
PYTHON = os.environ.get("TEST_PYTHON", sys.executable)
NODE = os.environ.get("TEST_NODE", "node")
LUA = os.environ.get("TEST_LUA", "lua5.4")
FREE_THREADED = PYTHON != sys.executable and b"free-threading" in subprocess.check_output([PYTHON, "-VV"])
SANITIZER = os.environ.get("TEST_PRELOAD")

# The two ways to run an unmodified program. The third, "plain", is the control.
MODES = ("watch", "run")


@dataclass(frozen=True)
class Driver:
    name: str
    interpreter: str
    watch: str          # the interpreter's options for watch mode, or "" if it has only "run"
    subject: str
    abilities: str      # what the manual says that it declares
    sleeps: str = ""    # the ways in which its subject can sleep
    stopped: str = ""   # with its collector stopped, it "obeys" or "declines" a critical request
    file: str = ""      # in the drivers' folder; if the build left it out, it is not tested
    options: tuple[str, ...] = ()   # the interpreter always gets these
    env: dict[str, str] = field(default_factory=dict, compare=False)    # and its subject these
    needs: str = ""     # the calls of test_denied.py without which the runtime does not start

    def stoppable(self) -> "Driver":
        """A runtime whose collector is stopped by an option, and not by "stop", adds it here."""
        return self

    @property
    def modes(self) -> tuple[str, ...]:
        return MODES if self.watch else ("run",)

    def environment(self) -> dict[str, str]:
        return {"SUBJECT_NATIVE": str(BUILD / "selftests/conformance"), "SUBJECT_DRIVER": self.name,
                **self.env}

    def __str__(self):
        return self.name

    def command(self, mode, *arguments, options=(), within=()):
        return [*(["env", f"LD_PRELOAD={SANITIZER}"] if SANITIZER else []),
                *(["extmemctl", "run", "--"] if mode == "run" else []),
                *map(str, within), self.interpreter, *self.options, *options,
                *(self.watch.split() if mode == "watch" else []), *map(str, arguments)]


DRIVERS = {driver.name: driver for driver in [
    Driver("python", PYTHON, "-m extmem", "subject.py",
           ("" if FREE_THREADED else "young ") + "busy asleep threads fork",
           sleeps="sleep select lock read join asyncio", stopped="obeys"),
    Driver("node", NODE, "-r extmem/watch", "subject.js", "young busy asleep threads", sleeps="loop atomics",
           needs="madvise epoll_create1 eventfd2 threads"),
    Driver("lua", LUA, "-l extmem.watch", "subject.lua",
           ("young " if LUA == "lua5.4" else "") + "busy fork",
           stopped="obeys" if LUA == "lua5.4" else "declines"),
    Driver("luajit", "luajit", "-l extmem.watch", "subject.lua", "busy fork", stopped="declines"),
]}

for path in sorted(SUBJECTS.with_name("runtimes").glob("*.py")):
    added = runpy.run_path(str(path))["DRIVER"]
    if added and (BUILD / "lib/extmem" / added.file).exists():
        DRIVERS[added.name] = added

# A build for another C library has only some of the adapters.
DRIVERS = {name: DRIVERS[name] for name in os.environ.get("TEST_DRIVERS", "").split() or DRIVERS}
