# SPDX-License-Identifier: GPL-2.0-only
"""What is .NET's alone."""

import shutil
from pathlib import Path

import pytest
from drivers import BUILD, Driver
from subject import BLOCKS, BOUND_MIB, Subject

pytestmark = pytest.mark.only(condition=lambda driver: driver.name == "dotnet")
HOOKS = "DOTNET_STARTUP_HOOKS"


def test_bytes_that_the_runtime_paces_bring_no_collection_of_ours(subject: Subject) -> None:
    assert subject.excess("paced", BLOCKS) < BOUND_MIB
    assert subject.count("collections") == 0


def test_a_region_with_no_collections_ends_as_it_should(driver: Driver) -> None:
    with Subject(driver, "run", EXTMEM_BUDGET="16m") as subject:
        subject.do("stop")
        assert subject.do("churn", BLOCKS // 4).freed == 0
        subject.do("resume")
        subject.assert_answers()


@pytest.mark.parametrize("theirs", [None, ":"])
def test_the_program_sees_the_users_hooks(driver: Driver, theirs: str | None) -> None:
    with Subject(driver, "run", **({} if theirs is None else {HOOKS: theirs})) as subject:
        subject.do("getenv", HOOKS)
        assert subject.take("value") == ("unset" if theirs is None else theirs)
        subject.assert_answers()


def test_it_runs_if_the_native_half_is_damaged(driver: Driver, tmp_path: Path) -> None:
    (tmp_path / "extmem").mkdir()
    (tmp_path / "extmem/dotnet.so").write_text("damaged")
    shutil.copy(BUILD / "lib/extmem/Extmem.Hook.dll", tmp_path / "extmem")
    preload = shutil.copy(BUILD / "lib/libextmem-preload.so", tmp_path)
    with Subject(driver, "plain", LD_PRELOAD=preload) as subject:
        assert not subject.heaps()
        subject.exit()


def test_the_server_collector_is_bounded(driver: Driver) -> None:
    with Subject(driver, "run", DOTNET_gcServer="1") as subject:
        subject.assert_bounded()
        subject.assert_answers()
