# SPDX-License-Identifier: GPL-2.0-only
"""The system denies one thing at a time. A program still runs, and extmem works or says why not."""

import subprocess

import pytest
from drivers import BUILD, DRIVERS
from subject import BOUND_MIB, Subject, declared

# glibc's getrlimit() is prlimit64, and its signalfd() and eventfd() end in a digit too.
CALLS = ["madvise", "memfd_create", "ftruncate", "socket", "bind", "epoll_create1", "timerfd_create",
         "timer_create", "signalfd4", "eventfd2", "threads", "prlimit64", "proc"]
CASES = [(driver, call) for driver in DRIVERS.values() for call in CALLS if call not in driver.needs.split()]

BLOCKS = 120
HIDE_PROC = ["unshare", "--map-root-user", "--mount",
             "sh", "-c", 'mount -t tmpfs none /proc && exec "$@"', "sh"]


def without(call):
    if call != "proc":
        return [BUILD / "selftests/harm/deny", call]
    if subprocess.run([*HIDE_PROC, "true"], capture_output=True).returncode:
        pytest.skip("this machine allows no mount namespace")
    return HIDE_PROC


def assert_bounded_or_explained(subject):
    made = subject.do("churn", 0).made
    excess = subject.excess("churn", BLOCKS)
    report = subject.do("churn", 0)
    assert (report.made - made, report.strays) == (BLOCKS, 0)
    assert excess < BOUND_MIB or names_a_loss(subject), f"{excess} MiB: {subject.stats('why')}"


def names_a_loss(subject):
    return subject.stats("why").partition(";")[2].strip()


def test_control_the_wrapper_denies():
    command = [*without("memfd_create"), "/usr/bin/python3", "-c", "import os; os.memfd_create('x')"]
    assert b"PermissionError" in subprocess.run(command, capture_output=True).stderr


@pytest.mark.parametrize("driver, call", CASES, ids=str)
def test_it_works_or_names_the_loss(driver, mode, call):
    with Subject(driver, mode, within=without(call)) as subject:
        # It may say that MEMORY_PRESSURE_WATCH is ignored.
        subject.may_complain = True
        assert_bounded_or_explained(subject)
        if not names_a_loss(subject):
            subject.assert_answers()
        if "fork" in declared(driver):
            subject.do("fork")
            if call == "madvise":
                assert_bounded_or_explained(subject)
            subject.do("exit", 0)
        subject.exit()


@pytest.mark.parametrize("driver, call", [case for case in CASES if case[1] in ("madvise", "memfd_create")],
                         ids=str)
def test_it_starts_when_it_is_off(driver, mode, call):
    with Subject(driver, mode, within=without(call), EXTMEM_MODE="off") as subject:
        assert subject.stats("mode") == "off" if driver.watch else not subject.heaps()
        subject.exit()
