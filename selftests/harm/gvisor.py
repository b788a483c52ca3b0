# SPDX-License-Identifier: GPL-2.0-only
"""Under gVisor, which implements only part of Linux. The sandbox has no network."""

import os
import subprocess

import pytest
from drivers import MODES, SUBJECTS
from subject import BLOCK_MIB, BLOCKS, BOUND_MIB, DEADLINE, Report

RUNSC = ["runsc", "--network=none", "--ignore-cgroups", *(["--rootless"] if os.getuid() else []), "do"]


def sandboxed(driver, mode, *lines, **env):
    """Returns what a subject says to these lines. /proc cannot be watched from outside."""
    done = subprocess.run([*RUNSC, *driver.command(mode, SUBJECTS / driver.subject)],
                          input="".join(f"{line}\n" for line in lines), capture_output=True, text=True,
                          env=os.environ | env | driver.environment(),
                          timeout=4 * DEADLINE)
    assert (done.returncode, done.stderr) == (0, "")
    return [line.partition(" ")[::2] for line in done.stdout.splitlines()]


def reports(said):
    return [Report(*map(int, rest.split())) for word, rest in said if word == "done"]


@pytest.mark.parametrize("mode", ["plain", *MODES])
def test_garbage_is_bounded(driver, mode):
    seen = reports(sandboxed(driver, mode, *["churn 10"] * (BLOCKS // 10)))
    most = max(report.made - report.freed for report in seen) * BLOCK_MIB
    assert (seen[-1].made, seen[-1].strays) == (BLOCKS, 0)
    assert (most >= BOUND_MIB) == (mode == "plain")


@pytest.mark.only(condition=lambda driver: driver.watch)
def test_it_starts_when_it_is_off(driver, mode):
    assert ("stats", "off") in sandboxed(driver, mode, "stats mode", EXTMEM_MODE="off")
