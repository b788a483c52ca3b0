# SPDX-License-Identifier: GPL-2.0-only
"""Each case of the adapters' API tests. A sanitizer's report makes its process fail."""

import os
import subprocess
from pathlib import Path

import pytest
from drivers import BUILD, DRIVERS, SANITIZER
from subject import DEADLINE

RUNTIMES = Path(__file__).resolve().parents[2] / "runtimes"
API_TESTS = {"python": "python/api.py", "node": "node/api.js", "lua": "lua/api.lua", "luajit": "lua/api.lua"}
ENV = os.environ | {"PYTHONPATH": f"{os.environ['PYTHONPATH']}:{BUILD}/selftests/runtimes/python"}
# A small quarantine is emptied inside every collection, which extmem then finds dear and puts off.
# These cases bound charged bytes and not resident ones, so they can have ASan's own size.
ENV["ASAN_OPTIONS"] += ":quarantine_size_mb=256"


def run(name, *case):
    command = DRIVERS[name].command("plain", RUNTIMES / API_TESTS[name], *case)
    return subprocess.run(command, env=ENV, stdout=subprocess.PIPE, text=True, check=True,
                          timeout=4 * DEADLINE).stdout


@pytest.mark.parametrize("part", ["lib/libextmem.so", "python/extmem/_native.abi3.so",
                                  "node/extmem/extmem.node", "lua/5.4/extmem.so", "lua/5.1/extmem.so"])
def test_it_is_instrumented(part):
    sanitizer = Path(SANITIZER).stem.removeprefix("lib")
    assert f"__{sanitizer}_init" in subprocess.check_output(["nm", "-D", BUILD / part], text=True)


@pytest.mark.parametrize("name, case", [(name, case) for name in API_TESTS for case in run(name).split()])
def test_api(name, case):
    run(name, case)
