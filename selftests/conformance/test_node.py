# SPDX-License-Identifier: GPL-2.0-only
"""What is Node's alone: when memory comes back depends on who holds it."""

import os
import subprocess

import pytest
from drivers import BUILD, DRIVERS
from subject import BOUND_MIB, Subject, eventually, extmemctl

NODE = DRIVERS["node"]
FRAME = str(BUILD / "selftests/runtimes/node/frame.node")
FORMATTERS = 10000
FRAMES = 400


def test_control_formatters_pile_up_without_extmem():
    with Subject(NODE, "plain") as subject:
        assert subject.excess("formatters", FORMATTERS) > 1.5 * BOUND_MIB


def test_formatters_are_bounded_in_a_loop_that_never_yields(mode):
    with Subject(NODE, mode) as subject:
        assert subject.excess("formatters", FORMATTERS) < BOUND_MIB


@pytest.mark.parametrize("mode", ["plain", "watch", "run"])
def test_a_stable_binding_is_bounded_in_a_loop_that_yields(mode):
    with Subject(NODE, mode, SUBJECT_FRAME=FRAME) as subject:
        excess = subject.excess("frames", FRAMES, "yielding")
        assert (excess >= BOUND_MIB) == (mode == "plain")


def assert_top_says(words, pid):
    command = ["env", "TERM=vt100", "extmemctl", "top", "--interval", "100ms", "--pid", str(pid)]
    screen, terminal = os.openpty()
    text = bytearray()

    def says_them():
        text.extend(os.read(screen, 4096))
        return words.encode() in text

    with subprocess.Popen(command, stdin=terminal, stdout=terminal) as top:
        os.close(terminal)
        try:
            eventually(says_them, f"top says '{words}'")
        finally:
            top.kill()
            os.close(screen)


def test_it_backs_off_and_says_so_while_finalizers_await_a_turn(mode, tmp_path):
    with Subject(NODE, mode, SUBJECT_FRAME=FRAME) as subject:
        subject.send("frames", 2 * FRAMES, tmp_path / "go-on")
        subject.expect("worked")
        eventually(lambda: subject.count("awaits_turn"), "the heap says that it awaits a turn")
        assert "event loop" in extmemctl("stats", "--pid", subject.pid)
        assert_top_says("event loop", subject.pid)
        assert 0 < subject.count("full_collections") <= 10

        (tmp_path / "go-on").touch()
        subject.expect("done")
        subject.turn_until(lambda: not subject.count("awaits_turn"), "it no longer says so")
