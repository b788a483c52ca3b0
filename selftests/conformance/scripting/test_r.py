# SPDX-License-Identifier: GPL-2.0-only
"""What is R's alone."""

import pytest
from drivers import Driver
from subject import BLOCKS, Subject

pytestmark = pytest.mark.only(condition=lambda driver: driver.name == "r")


def test_vectors_are_left_to_r_and_hide_no_native_garbage(driver: Driver) -> None:
    with Subject(driver, "run") as subject:
        subject.do("vectors", BLOCKS)
        before = subject.count("collections")
        subject.do("vectors", 5 * BLOCKS)
        assert subject.count("collections") <= before + 3
        subject.assert_bounded()


def test_a_time_limit_is_not_lost_in_a_collection(driver: Driver) -> None:
    with Subject(driver, "run", EXTMEM_BUDGET="1m") as subject:
        before = subject.count("collections")
        for _ in range(20):
            subject.do("limited")
        assert subject.count("collections") > before
