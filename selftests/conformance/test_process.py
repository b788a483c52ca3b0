# SPDX-License-Identifier: GPL-2.0-only
"""fork(), exec() and exit."""

import os
import signal

import pytest
from subject import BLOCKS, DEADLINE, Subject, eventually

needs = pytest.mark.needs


@needs("fork")
def test_a_forked_child_and_its_parent_both_go_on(subject):
    parent = subject.do("churn", 20).pid
    assert subject.do("fork").pid != parent
    subject.assert_bounded()
    assert len(subject.heaps()) == 1

    # Both read the one FIFO, and either may take an event.
    os.kill(parent, signal.SIGSTOP)
    subject.assert_answers()
    os.kill(parent, signal.SIGCONT)

    assert subject.do("exit", 0).pid == parent
    subject.assert_bounded()
    subject.assert_answers()
    subject.exit()


@needs("fork")
def test_forks_in_the_middle_of_requests_do_not_hang(subject):
    for _ in range(10):
        subject.do("churn", 4)
        subject.request()
        subject.do("fork")
        subject.request()
        subject.do("churn", 4)
        subject.do("exit", 0)
    subject.exit()


def left_after_exec(subject):
    subject.do("churn", BLOCKS // 4)
    subject.send("exec", "sleep", 3600)
    eventually(lambda: subject.status("Name") == "sleep" and subject.status("State") == "S", "sleep runs")
    # The JVM leaves its own files open, under whatever numbers were free at the time.
    left = sorted(str(fd) if fd <= 2 else target for fd, target in subject.descriptors().items())
    return [left, *map(subject.status, ["SigBlk", "SigIgn", "SigPnd", "Threads"])]


def test_exec_leaves_nothing_behind(subject, driver):
    with Subject(driver, "plain") as plain:
        assert left_after_exec(subject) == left_after_exec(plain)


def test_it_exits_at_the_end_of_its_input_with_a_request_waiting(subject):
    subject.do("churn", BLOCKS // 4)
    subject.request()
    subject.process.stdin.close()
    assert subject.process.wait(DEADLINE) == 0


@needs("threads")
def test_it_exits_while_threads_make_garbage(subject):
    for _ in range(2):
        subject.do("background", 10**6)
    subject.turn_until(lambda: subject.do("turn").freed, "a collection has run")
    subject.request()
    subject.exit()


def status_after_a_signal(subject, blocks):
    subject.do("churn", blocks)
    subject.process.terminate()
    return subject.process.wait(DEADLINE)


def test_a_signal_ends_it_as_it_would_without_extmem(subject, driver):
    with Subject(driver, "plain") as plain:
        assert status_after_a_signal(subject, BLOCKS // 4) == status_after_a_signal(plain, 0) != 0
