# SPDX-License-Identifier: GPL-2.0-only
"""What is a free-threaded Python's alone. TEST_PYTHON names one."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from drivers import BUILD, DRIVERS, MODES
from program import bounded, output

PYTHON = DRIVERS["python"]
# It waits for the driver, which starts after 50 ms unless the program imports extmem.
SHOW = """if True:
    import os, sys, time
    time.sleep(0.3)
    print(sys._is_gil_enabled(), len(os.listdir("/proc/self/task")))"""


def test_the_gil_stays_off(mode: str) -> None:
    assert output(PYTHON.command(mode, "-c", SHOW)) == "False 2\n"


def test_a_watched_child_has_a_driver_and_no_gil() -> None:
    parent = "import subprocess, sys; subprocess.run([sys.executable, '-c', sys.argv[1]], check=True)"
    assert output(PYTHON.command("watch", "-c", parent, SHOW)) == "False 2\n"


@pytest.mark.parametrize("mode", ["plain", *MODES])
@pytest.mark.parametrize("shape", ["brief", "strangers", "forking"])
def test_threads_that_come_and_go_are_bounded(mode: str, shape: str) -> None:
    figures = bounded(mode, "parallel.py", shape, options=["-W", "ignore"])
    assert figures == {"finalized": 400, "elsewhere": 0}


@pytest.fixture
def stable_only(tmp_path: Path) -> str:
    """A folder with the package as the wheel for the stable ABI has it."""
    shutil.copytree(BUILD / "python/extmem", tmp_path / "extmem",
                    ignore=shutil.ignore_patterns("*.cpython-*"))
    return str(tmp_path)


def test_the_build_for_the_stable_abi_is_refused(stable_only: str) -> None:
    command = ["env", f"PYTHONPATH={stable_only}", *PYTHON.command("plain", "-c", "import extmem")]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1
    assert "ImportError: this extmem was built for a Python with a GIL" in done.stderr


def test_a_child_of_a_python_with_only_that_build_is_left_alone(stable_only: str) -> None:
    parent = "import subprocess, sys; subprocess.run(sys.argv[1:], check=True)"
    command = [sys.executable, "-m", "extmem", "-c", parent, *PYTHON.command("plain", "-c", SHOW)]
    assert output(command, PYTHONPATH=stable_only) == "False 1\n"


@pytest.mark.parametrize("name", ["python.so", "python3.{}t.so"])
def test_the_preload_does_not_start_that_build_under_any_name(tmp_path: Path, name: str) -> None:
    minor = output(PYTHON.command("plain", "-c", "import sys; print(sys.version_info[1], end='')"))
    preload = shutil.copy(BUILD / "lib/libextmem-preload.so", tmp_path)
    (tmp_path / "extmem").mkdir()
    shutil.copy(BUILD / "lib/extmem/python.so", tmp_path / "extmem" / name.format(minor))
    assert output(PYTHON.command("plain", "-c", SHOW), LD_PRELOAD=str(preload)) == "False 1\n"
