# SPDX-License-Identifier: GPL-2.0-only
"""With a budget of 1 MiB, a collection is under way at nearly every exit."""

import os

import pytest
from drivers import Driver
from subject import DEADLINE, Subject

STARTS = int(os.environ.get("TEST_STARTS", 200))


@pytest.mark.only(condition=lambda driver: not driver.watch)
def test_it_starts_and_exits_again_and_again(driver: Driver) -> None:
    for start in range(STARTS):
        with Subject(driver, "run", EXTMEM_BUDGET="1m") as subject:
            subject.do("churn", start % 5)
            if start % 3 and "threads" in driver.abilities:
                subject.send("background", 10**6)
            subject.request()
            if start % 2:
                subject.exit()
            else:
                subject.process.stdin.close()
                assert subject.process.wait(DEADLINE) == 0
