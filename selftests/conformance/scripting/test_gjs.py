# SPDX-License-Identifier: GPL-2.0-only
"""What is gjs's alone."""

import pytest
from drivers import Driver
from subject import Subject

pytestmark = pytest.mark.only(condition=lambda driver: driver.name == "gjs")


def test_requests_do_not_make_a_long_regular_expression_fail(driver: Driver) -> None:
    with Subject(driver, "run") as subject:
        subject.do("plant")
        subject.send("match", 26)
        subject.expect("matching")
        subject.request()
        subject.expect("done")
        subject.turn_until(lambda: subject.has_said("finalized"), "the request is answered")
