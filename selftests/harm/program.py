# SPDX-License-Identifier: GPL-2.0-only
"""Runs one of programs/ to its end."""

import json
import os
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from drivers import DRIVERS
from subject import DEADLINE

PROGRAMS = Path(__file__).resolve().parent / "programs"
BOUND_MIB = 200


def output(command, **env):
    """The command has systemd's FIFO. It must end well, and write nothing to standard error."""
    with TemporaryDirectory() as folder:
        env["MEMORY_PRESSURE_WATCH"] = fifo = f"{folder}/pressure"
        os.mkfifo(fifo)
        with open(fifo, "r+b", buffering=0):
            done = subprocess.run(command, env=os.environ | env, capture_output=True, text=True,
                                  timeout=4 * DEADLINE)
    assert (done.returncode, done.stderr) == (0, ""), f"status {done.returncode}: {done.stderr[:2000]}"
    return done.stdout


def run(mode, name, *arguments, driver=DRIVERS["python"], **how):
    return json.loads(output(driver.command(mode, PROGRAMS / name, *arguments, **how)))


def bounded(mode, name, *arguments, **how):
    """Returns the figures but for the peak. Without extmem that must be over the bound."""
    figures = run(mode, name, *arguments, **how)
    peak = figures.pop("peak")
    assert (peak >= BOUND_MIB) == (mode == "plain"), f"the peak is {peak} MiB"
    return figures
