# SPDX-License-Identifier: GPL-2.0-only
"""Programs that are right without extmem are right with it, and their garbage is bounded too."""

import pytest
from drivers import BUILD, DRIVERS, MODES
from program import PROGRAMS, bounded, output, run

with_control = pytest.mark.parametrize("mode", ["plain", *MODES])


@with_control
@pytest.mark.parametrize("main_thread", ["main", "joined", "polling", "computing", "pool"])
def test_thread_bound_finalizers_lose_no_row(mode, main_thread):
    assert bounded(mode, "thread_bound.py", main_thread) == {"rows": 200}


@with_control
def test_thread_pool_runs_its_own_finalizers(mode):
    assert bounded(mode, "pool.py") == {"finalized": 160, "elsewhere": 0}


@with_control
def test_thread_bound_tcl_does_not_abort(mode):
    assert bounded(mode, "tcl.py") == {}


@with_control
def test_a_daemon_keeps_its_logs(mode):
    assert bounded(mode, "daemon.py") == {"child": 0, "logs": ["c"] * 64}


def test_slow_finalizers_do_not_raise_the_peak():
    plain, *ours = (run(mode, "slow_finalizer.py")["peak"] for mode in ("plain", *MODES))
    assert max(ours) <= plain + 16


def test_a_healthy_service_is_left_alone(mode):
    assert run(mode, "healthy.py")["full_collections"] <= 3


def test_the_cpu_clock_stays_fine(mode):
    assert run(mode, "cpu_clock.py")["zeros"] < 50


@pytest.mark.parametrize("when, children", [("inside", 1), ("between", 20), ("during", 1)])
def test_fork_and_finalizers(mode, when, children):
    # From 3.12 on, Python warns of the program's own thread.
    options = ["-W", "ignore"] if when == "during" else []
    assert bounded(mode, "forks.py", when, options=options) == {"statuses": [0] * children}


@pytest.mark.parametrize("action", ["error", "always"])
@pytest.mark.parametrize("mode", ["import", *MODES])
def test_fork_warns_of_no_thread(mode, action):
    first = "import extmem; " if mode == "import" else ""
    command = DRIVERS["python"].command(mode, "-c", first + "import forks", "once", options=["-W", action])
    assert '"statuses": [0, 0]' in output(["env", "-C", PROGRAMS, *command])


@pytest.mark.parametrize("program", [
    "threading.Thread(target=lambda: os.wait() if os.fork() else time.sleep(0.2)).start()",
    "threading.Thread(target=time.sleep, args=[0.2]).start(); ctypes.CDLL(None).pthread_exit(0)",
], ids=["child", "main"])
def test_a_process_ends_with_its_own_last_thread(mode, program):
    output(DRIVERS["python"].command(mode, "-c", "import ctypes, os, threading, time; " + program,
                                     options=["-W", "ignore"]))


@pytest.mark.parametrize("how, heard", [
    ("pause", ["SIGUSR1"]), ("handler", ["SIGUSR1", "SIGURG"]),
    ("blocked", ["SIGUSR1"]), ("native", [])], ids=lambda value: value if isinstance(value, str) else "")
def test_a_program_sees_no_signal_but_its_own(mode, how, heard):
    assert bounded(mode, "signals.py", how) == {"heard": heard}


def test_a_wakeup_descriptor_also_hears_the_signal_that_wakes_a_sleeper_near_a_limit(mode):
    assert bounded(mode, "signals.py", "wakeup") == {"heard": ["SIGURG", "SIGUSR1"]}


@pytest.mark.parametrize("tool", ["profile", "trace", "cprofile", "timer", "settings"])
def test_a_program_s_own_tools_see_the_same(tool):
    plain, *ours = (bounded(mode, "observers.py", tool) for mode in ("plain", *MODES))
    assert ours == [plain] * len(MODES)


@with_control
@pytest.mark.only(condition=lambda driver: driver.subject.endswith(".lua"))
def test_a_lua_program_keeps_its_hook(mode, driver):
    assert bounded(mode, "own_hook.lua", driver=driver) == {"seen": 300, "kept": True}


def test_python_has_no_thread_and_no_handler_of_ours_when_extmem_is_off(mode):
    program = """import os, signal, time
time.sleep(0.1)
print(len(os.listdir("/proc/self/task")), signal.getsignal(signal.SIGURG) == signal.SIG_DFL)"""
    assert output(DRIVERS["python"].command(mode, "-c", program), EXTMEM_MODE="off") == "1 True\n"


def test_a_threshold_of_zero_is_respected(mode):
    assert run(mode, "no_threshold.py")["collections"] == 0


def test_what_a_binding_charges_shows_once(mode):
    figures = run(mode, "one_copy.py", BUILD / "selftests/harm/linked.so")
    assert figures["heaps"] == 2 and figures["charged"] < 160
