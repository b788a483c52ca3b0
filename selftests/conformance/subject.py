# SPDX-License-Identifier: GPL-2.0-only
"""Runs a subject, and watches it from outside.

A subject is an ordinary program in its runtime, which loads extmem only for "stats" and,
in Lua, "turn". It reports "done" when it has started, and after each line that it reads:

  churn N          make N blocks of garbage, in a loop that never yields
  plant            make a canary, let it survive a full collection, and drop it
  turn             wait for 10 ms, as an idle program of this runtime does
  stats KEY        print "stats" and that member of the driver's figures; native_obey() can do it
  exit STATUS      exit as programs of this runtime do
  generational     for "young": choose the collector's mode that has young collections
  sleep HOW        for "asleep": report "sleeping", and block for ever
  threads T N      for "threads": on each of T threads, churn N and report "worked"; join them
  background N     for "threads": the same on one thread, which is not joined and then idles
  stop             stop the collector, if a program can
  keep MIB         for "hold": add that much to the live objects

It passes any other line to native_obey(), which subjects/native.h describes.
"""

import json
import os
import select
import signal
import subprocess
import time
from collections import namedtuple
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

from drivers import SANITIZER, SUBJECTS

DEADLINE = int(os.environ.get("TEST_DEADLINE", 30))
MIB = 2**20
BLOCK_MIB = 2
# A churn makes 400 MiB of garbage. It is bounded if less than BOUND_MIB of it is ever resident.
BLOCKS = 200
BOUND_MIB = 160

Report = namedtuple("Report", "pid made freed strays")


def eventually(condition, what):
    deadline = time.monotonic() + DEADLINE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.005)
    return result


def extmemctl(*arguments):
    return subprocess.run(["extmemctl", *map(str, arguments)], stdout=subprocess.PIPE,
                          text=True, timeout=DEADLINE).stdout


class Subject:
    """self.pid is the process that last reported, and so the child after a fork."""

    def __init__(self, driver, mode, *, within=(), pass_fds=(), **env):
        self.folder = TemporaryDirectory()
        self.errors = TemporaryFile()
        self.unread, self.heard, self.may_complain = b"", [], False
        fifo = f"{self.folder.name}/pressure"
        os.mkfifo(fifo)
        self.fifo = os.open(fifo, os.O_RDWR)
        env.update(MEMORY_PRESSURE_WATCH=fifo, **driver.environment())
        self.process = subprocess.Popen(driver.command(mode, SUBJECTS / driver.subject, within=within),
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self.errors,
                                        bufsize=0, env=os.environ | env, pass_fds=pass_fds, process_group=0)

    def __enter__(self):
        try:
            self.expect("done")
        except BaseException:
            self.__exit__(True)
            raise
        return self

    def __exit__(self, failed, *_):
        if self.process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
        with self.process, self.errors, self.folder:
            os.close(self.fifo)
            self.errors.seek(0)
            errors = self.errors.read().decode(errors="replace")
        print(errors, end="")
        assert failed or self.may_complain or not errors, "the subject wrote to standard error"

    def send(self, *words):
        self.process.stdin.write(" ".join(map(str, words)).encode() + b"\n")

    def listen(self, seconds):
        """Adds to self.heard the lines that have come, or that come first within that time."""
        if select.select([self.process.stdout], [], [], seconds)[0]:
            data = self.process.stdout.read(65536)
            assert data, f"the subject ended with status {self.process.wait(DEADLINE)}"
            *lines, self.unread = (self.unread + data).split(b"\n")
            self.heard += [line.decode().partition(" ")[::2] for line in lines]

    def has_said(self, word, seconds=0):
        if word not in dict(self.heard):
            self.listen(seconds)
        return word in dict(self.heard)

    def take(self, word):
        eventually(lambda: self.has_said(word, 0.1), f"the subject says '{word}'")
        return self.heard.pop([first for first, _ in self.heard].index(word))[1]

    def expect(self, word):
        report = Report(*map(int, self.take(word).split()))
        self.pid = report.pid
        return report

    def do(self, *words):
        self.send(*words)
        return self.expect("done")

    def stats(self, key):
        self.do("stats", key)
        return self.take("stats")

    def exit(self, status=7):
        self.send("exit", status)
        assert self.process.wait(DEADLINE) == status

    def proc(self, name):
        return Path(f"/proc/{self.pid}/{name}")

    def status(self, key):
        lines = self.proc("status").read_text().splitlines()
        return next(line.split()[1] for line in lines if line.startswith(key + ":"))

    def descriptors(self):
        """What each is open on. A file that is open only for a moment is left out."""
        def look():
            found = {}
            for link in self.proc("fd").iterdir():
                with suppress(FileNotFoundError):
                    found[int(link.name)] = os.readlink(link)
            time.sleep(0.005)
            return found.items()

        return dict(sorted(look() & look() & look()))

    def excess(self, *command):
        """The most that resident memory grows during the command, in MiB."""
        self.proc("clear_refs").write_text("5")
        before = int(self.status("VmRSS"))
        report = self.do(*command)
        # A sanitizer's own memory grows too, so there count the blocks that are left.
        if SANITIZER:
            return (report.made - report.freed) * BLOCK_MIB
        return (int(self.status("VmHWM")) - before) // 1024

    def assert_bounded(self):
        assert self.excess("churn", BLOCKS) < BOUND_MIB

    def heaps(self):
        return json.loads(extmemctl("stats", "--json", "--pid", self.pid))["heaps"]

    def count(self, key):
        return sum(heap[key] for heap in self.heaps())

    def request(self):
        os.write(self.fifo, b"x")

    def turn_until(self, condition, what):
        eventually(lambda: self.do("turn") and condition(), what)

    def assert_answers(self):
        self.do("plant")
        self.request()
        self.turn_until(lambda: self.has_said("finalized"), "the request is answered")
        assert self.expect("finalized").strays == 0


@cache
def declared(driver):
    with Subject(driver, driver.modes[0]) as subject:
        return subject.stats("abilities").split()
