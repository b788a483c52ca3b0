# SPDX-License-Identifier: GPL-2.0-only
"""The tools show a driver under its runtime's name."""

import pytest
from drivers import Driver
from subject import Subject, eventually, extmemctl


@pytest.mark.only(condition=lambda driver: driver.file)
def test_the_tools_name_it(driver: Driver) -> None:
    with Subject(driver, "run") as subject:
        heap, = eventually(subject.heaps, "it has a heap")
        assert heap["name"] == driver.name
    assert any(line.startswith("ok") and line.endswith(f"/extmem/{driver.file}")
               for line in extmemctl("doctor").splitlines())
