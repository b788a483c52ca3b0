# SPDX-License-Identifier: GPL-2.0-only
"""The program closes every descriptor of extmem's, or puts files of its own in their place."""

import ctypes
import os
import re
import select
import socket
import time
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from tempfile import TemporaryFile

import pytest
from subject import Subject, declared

TEXT = b"the program's own bytes"


def kind_of(target):
    return re.sub(r":\[\d+\]|^/tmp/.*", "", target)


@cache
def runtimes_own(driver):
    with Subject(driver, "plain") as plain:
        plain.do("churn", 1)
        # A runtime may open more to wait. Lua cannot wait without loading extmem.
        if not driver.subject.endswith(".lua"):
            plain.do("turn")
        return [kind_of(target) for target in plain.descriptors().values()]


def extmems(subject, driver, inherited=()):
    """The descriptors that the subject would not have had without extmem, and their kinds."""
    subject.do("turn")
    others, found = list(runtimes_own(driver)), {}
    for fd, target in subject.descriptors().items():
        if fd in inherited:
            continue
        if kind_of(target) in others:
            others.remove(kind_of(target))
        else:
            found[fd] = kind_of(target)
    assert any("memfd:extmem" in kind for kind in found.values()), found
    return found


class Files(ExitStack):
    """Files for the subject to inherit. Each has something to read, which nobody should take."""

    def __init__(self):
        super().__init__()
        self.file = self.enter_context(TemporaryFile(buffering=0))
        self.file.write(TEXT)
        self.file.seek(0)
        self.socket, self.peer = map(self.enter_context, socket.socketpair())
        self.peer.send(TEXT)
        epoll = self.enter_context(select.epoll())
        epoll.register(self.socket, select.EPOLLIN | select.EPOLLONESHOT)
        event, timer = os.eventfd(5), ctypes.CDLL(None).timerfd_create(time.CLOCK_MONOTONIC, 0)
        self.callback(os.close, event)
        self.callback(os.close, timer)
        # To fstat(), every epoll set, eventfd and timerfd is the same file.
        self.fds = {"file": self.file.fileno(), "socket": self.socket.fileno(),
                    "anon_inode:[eventpoll]": epoll.fileno(), "anon_inode:[eventfd]": event,
                    "anon_inode:[timerfd]": timer}

    def state(self):
        unread = [select.select([end], [], [], 0)[0] and end.recv(99, socket.MSG_PEEK)
                  for end in (self.socket, self.peer)]
        return [os.pread(self.file.fileno(), 8192, 0), unread,
                *(Path(f"/proc/self/fdinfo/{fd}").read_text() for fd in self.fds.values())]


def cpu_ticks(subject):
    return sum(map(int, subject.proc("stat").read_text().rpartition(")")[2].split()[11:13]))


def assert_goes_on(subject):
    subject.assert_bounded()
    subject.assert_answers()
    subject.turn_until(lambda: len(subject.heaps()) == 1, "extmemctl shows the heap again")


def assert_does_not_spin(subject):
    before = cpu_ticks(subject)
    subject.do("turn")
    time.sleep(0.15)
    assert cpu_ticks(subject) - before < 0.06 * os.sysconf("SC_CLK_TCK")


def fork_if_it_can(subject, driver, in_child=lambda: None):
    if "fork" in declared(driver):
        subject.do("fork")
        subject.do("turn")
        in_child()
        subject.do("exit", 0)


def test_they_are_closed(subject, driver):
    subject.assert_answers()
    for fd in extmems(subject, driver):
        subject.do("close", fd)
    assert_does_not_spin(subject)
    assert_goes_on(subject)
    fork_if_it_can(subject, driver)
    subject.exit()


@pytest.mark.parametrize("replacement", ["file", "socket", "alike"])
def test_they_are_replaced(driver, mode, replacement):
    with Files() as files, Subject(driver, mode, pass_fds=list(files.fds.values())) as subject:
        def assert_still_the_programs():
            now = subject.descriptors()
            assert {fd: now.get(fd) for fd in placed} == placed

        subject.assert_answers()
        before, placed = files.state(), {}
        for fd, kind in extmems(subject, driver, files.fds.values()).items():
            source = files.fds.get(kind if replacement == "alike" else replacement, files.fds["file"])
            subject.do("dup2", source, fd)
            placed[fd] = os.readlink(f"/proc/self/fd/{source}")
        fork_if_it_can(subject, driver, assert_still_the_programs)
        assert_does_not_spin(subject)
        assert_goes_on(subject)
        assert_still_the_programs()
        subject.exit()
        assert files.state() == before
