# SPDX-License-Identifier: GPL-2.0-only
"""usage: signals.py pause|handler|wakeup|blocked|native

Waits in one of these ways, while a child asks for collections through systemd's FIFO and then
sends SIGUSR1. With "native" nobody asks: the main thread sleeps in C while another makes garbage.
"""

import ctypes
import os
import signal
import subprocess
import sys
import threading
import time

from common import churn, report

heard = []


def hear(number, frame):
    heard.append(signal.Signals(number).name)


def under_pressure(wait):
    signal.signal(signal.SIGUSR1, hear)
    churn()
    script = """until grep -q '^State:.S' /proc/$PPID/status; do sleep 0.01; done
        for _ in 1 2 3; do sleep 0.1; printf x >"$MEMORY_PRESSURE_WATCH"; done
        sleep 0.1; kill -USR1 $PPID; read -r _"""
    with subprocess.Popen(["sh", "-c", script], stdin=subprocess.PIPE):
        wait()
        return list(heard)


def sleep():
    while "SIGUSR1" not in heard:
        time.sleep(0.2)


def pause():
    return under_pressure(signal.pause)


def handler():
    previous = signal.signal(signal.SIGURG, hear)
    under_pressure(sleep)
    signal.raise_signal(signal.SIGURG)
    signal.signal(signal.SIGURG, previous)
    signal.raise_signal(signal.SIGURG)
    return heard


def wakeup():
    reader, writer = os.pipe2(os.O_NONBLOCK)
    signal.set_wakeup_fd(writer)
    under_pressure(sleep)
    return sorted({signal.Signals(number).name for number in os.read(reader, 99)})


def blocked():
    """The program takes every signal by hand."""
    def wait():
        signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        heard.append(signal.sigwait(signal.valid_signals()).name)

    return under_pressure(wait)


def native():
    libc, (reader, writer) = ctypes.CDLL(None, use_errno=True), os.pipe()
    threading.Thread(target=lambda: (churn(), os.write(writer, b"x"))).start()
    return [] if libc.read(reader, ctypes.create_string_buffer(1), 1) == 1 else [ctypes.get_errno()]


report(heard=globals()[sys.argv[1]]())
