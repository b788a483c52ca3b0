# SPDX-License-Identifier: GPL-2.0-only
"""What is Java's alone. Its subject runs with -Xcheck:jni, which writes to standard output."""

import os
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest
from drivers import Driver
from subject import BLOCKS, BOUND_MIB, DEADLINE, Subject

pytestmark = pytest.mark.only(condition=lambda driver: driver.name == "java")


def given(driver: Driver, *options: str) -> Driver:
    return replace(driver, options=(*options, *driver.options))


def assert_jni_was_silent(subject: Subject) -> None:
    subject.do("turn")
    assert {word for word, _ in subject.heard} <= {"worked", "finalized"}


@pytest.mark.parametrize("collector", ["Serial", "Parallel", "G1", "Z", "Shenandoah"])
def test_each_collector_frees_each_kind_of_wrapper(driver: Driver, collector: str) -> None:
    with Subject(given(driver, f"-XX:+Use{collector}GC"), "run") as subject:
        for command in "churn", "finalizable", "direct":
            assert subject.excess(command, BLOCKS) < BOUND_MIB, command
        assert_jni_was_silent(subject)


@pytest.mark.parametrize("command", ["finalizable", "direct"])
def test_control_they_pile_up_without_extmem(driver: Driver, command: str) -> None:
    with Subject(given(driver, "-Xms1g", "-Xmx1g"), "plain") as subject:
        assert subject.excess(command, BLOCKS) > 2 * BOUND_MIB


def test_a_heap_that_is_not_touched_hides_no_garbage(driver: Driver) -> None:
    with Subject(given(driver, "-Xms2g"), "run") as subject:
        subject.assert_bounded()


def test_g1_collects_a_big_heap_concurrently_while_there_is_time(driver: Driver, tmp_path: Path) -> None:
    with Subject(given(driver, "-XX:+UseG1GC", "-Xms1g", f"-Xlog:gc:{tmp_path}/log"), "run") as subject:
        subject.do("keep", 80)
        subject.assert_answers()
        subject.turn_until(lambda: subject.count("collections"), "the collection is over")
        assert_jni_was_silent(subject)
        jcmd = [Path(os.readlink(subject.proc("exe"))).with_name("jcmd"), str(subject.pid), "VM.flags"]
        assert "G1PeriodicGCInterval=0 " in subprocess.check_output(jcmd, text=True)
    after_planting = (tmp_path / "log").read_text().partition("Pause Full")[2]
    assert "(Concurrent Start) (G1 Periodic" in after_planting and "Pause Full" not in after_planting


def test_a_thread_in_a_critical_region_goes_on(driver: Driver) -> None:
    with Subject(given(driver, "-XX:+UseG1GC"), "run", EXTMEM_BUDGET="16m") as subject:
        assert subject.do("critical", "hoard", BLOCKS).freed == BLOCKS
        subject.assert_answers()


def test_a_program_that_only_links_the_jvm_ends_with_its_last_thread(driver: Driver, tmp_path: Path) -> None:
    server = Path(shutil.which(driver.interpreter) or "").resolve().parents[1] / "lib/server"
    source = "#include <pthread.h>\n#include <unistd.h>\nint main(void) { usleep(100000); pthread_exit(0); }"
    subprocess.run(["cc", "-o", tmp_path / "linked", "-xc", "-", "-Wl,--no-as-needed", f"-L{server}", "-ljvm",
                    f"-Wl,-rpath,{server}"], input=source, text=True, check=True)
    subprocess.run(["extmemctl", "run", tmp_path / "linked"], timeout=DEADLINE, check=True)
