# SPDX-License-Identifier: GPL-2.0-only
"""What is Ruby's alone."""

import pytest
from drivers import Driver
from subject import BLOCKS, BOUND_MIB, Subject

pytestmark = pytest.mark.only(condition=lambda driver: driver.name == "ruby")


@pytest.mark.parametrize("command", ["strings", "reported"])
def test_bytes_that_ruby_counts_bring_no_second_collection(driver: Driver, command: str) -> None:
    with Subject(driver, "run") as subject:
        before = subject.count("collections")
        assert subject.excess(command, BLOCKS) < BOUND_MIB
        assert subject.count("collections") == before
        subject.assert_bounded()


def test_no_exception_from_another_thread_is_lost_in_a_collection(driver: Driver) -> None:
    with Subject(driver, "run", EXTMEM_BUDGET="1m") as subject:
        before = subject.count("collections")
        subject.do("interrupted", 10)
        assert subject.count("collections") >= before + 10


def test_the_programs_own_exit_handlers_are_still_bounded(driver: Driver) -> None:
    with Subject(driver, "run") as subject:
        subject.do("at_exit", BLOCKS)
        subject.exit()
        assert subject.expect("worked").freed > BLOCKS // 2


def test_other_ractors_go_on_beside_collections(driver: Driver) -> None:
    with Subject(driver, "run") as subject:
        subject.do("ractor")
        subject.assert_bounded()
        subject.exit()
