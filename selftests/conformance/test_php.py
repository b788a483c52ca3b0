# SPDX-License-Identifier: GPL-2.0-only
"""What is PHP's alone."""

import signal

import pytest
from drivers import Driver
from subject import BLOCKS, DEADLINE, Report, Subject, eventually

pytestmark = pytest.mark.only(condition=lambda driver: driver.name == "php")


def signal_it(subject: Subject) -> Report:
    subject.process.send_signal(signal.SIGUSR1)
    return subject.expect("signalled")


def test_a_signal_waits_until_the_program_dispatches_it(driver: Driver) -> None:
    with Subject(driver, "run") as subject:
        subject.do("handle", 0)
        subject.process.send_signal(signal.SIGUSR1)
        assert subject.do("churn", BLOCKS // 4).freed
        assert not subject.has_said("signalled")
        subject.do("dispatch")
        subject.expect("signalled")


def test_asynchronous_signals_still_arrive_among_our_interrupts(driver: Driver) -> None:
    with Subject(driver, "run", EXTMEM_BUDGET="1m") as subject:
        subject.do("handle", 1)
        subject.send("churn", 10**6)
        eventually(lambda: signal_it(subject).freed > 50, "there have been collections")


@pytest.mark.parametrize("command", ["fatal", "throwing"])
def test_an_error_in_a_destructor_ends_the_program_as_usual(driver: Driver, command: str) -> None:
    with Subject(driver, "run") as subject:
        subject.do(command)
        subject.send("churn", BLOCKS)
        assert subject.expect("ending").made < BLOCKS
        assert subject.process.wait(DEADLINE) == 255
