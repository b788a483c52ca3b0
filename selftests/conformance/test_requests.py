# SPDX-License-Identifier: GPL-2.0-only
"""Requests from outside. They come through systemd's FIFO, which needs no module."""

import pytest
from drivers import DRIVERS
from subject import BLOCKS, Subject, declared, eventually

can_be_stopped = pytest.mark.only(condition=lambda driver: driver.stopped)

SLEEPS = [(driver, how) for driver in DRIVERS.values() if "asleep" in declared(driver)
          for how in driver.sleeps.split()]


@pytest.fixture
def stoppable(driver, mode):
    with Subject(driver.stoppable(), mode) as running:
        yield running


@pytest.fixture
def sleeper(driver, mode, how):
    with Subject(driver, mode, SUBJECT_SLEEP=how) as running:
        yield running


def test_an_idle_program_collects_when_it_is_asked_and_not_before(subject):
    subject.do("plant")
    for _ in range(5):
        subject.do("turn")
    assert not subject.has_said("finalized")
    subject.request()
    subject.turn_until(lambda: subject.has_said("finalized"), "the request is answered")
    subject.assert_answers()


@pytest.mark.parametrize("driver, how", SLEEPS, ids=str)
def test_a_sleeping_program_answers_and_sleeps_on(sleeper, how):
    def is_asleep():
        return subject.status("State") == "S"

    subject = sleeper
    if how == "asyncio":
        # The growth from importing it must not bring a collection after the canary is planted.
        subject.request()
        subject.turn_until(lambda: subject.count("full_collections"), "the first request is answered")
    subject.do("plant")
    subject.send("sleep", how)
    subject.expect("sleeping")
    eventually(is_asleep, "it sleeps")
    assert not subject.has_said("finalized", 0.05)
    subject.request()
    assert subject.expect("finalized").strays == 0
    eventually(is_asleep, "it sleeps again")
    assert not subject.has_said("done", 0.05)


@can_be_stopped
def test_a_declined_request_is_not_served_and_the_next_is_critical(stoppable, driver):
    def declined():
        return subject.count("declined")

    subject = stoppable
    subject.do("plant")
    subject.do("stop")
    subject.request()
    subject.turn_until(declined, "the request is declined")
    assert subject.count("collections") == 0 and not subject.has_said("finalized")
    requests = subject.count("requests")
    subject.request()
    if driver.stopped == "obeys":
        subject.turn_until(lambda: subject.has_said("finalized") and not declined(), "it is served")
    else:
        subject.turn_until(lambda: subject.count("requests") > requests, "the second request comes")
        assert subject.do("turn").freed == 0 and declined()


@can_be_stopped
def test_a_stopped_collector_is_left_alone(stoppable):
    stoppable.do("stop")
    assert stoppable.do("churn", BLOCKS // 2).freed == 0


@pytest.mark.only(condition=lambda driver: driver.stopped == "obeys")
def test_a_stopped_collector_runs_when_the_budget_is_near(driver, mode):
    with Subject(driver.stoppable(), mode, EXTMEM_BUDGET="96m") as subject:
        subject.do("stop")
        assert subject.do("churn", 16).freed == 0
        subject.assert_bounded()
