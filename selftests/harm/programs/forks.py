# SPDX-License-Identifier: GPL-2.0-only
"""usage: forks.py inside|between|during|once

Forks inside a finalizer, between slow ones, during another thread's, or just once. Reports the
children's exit statuses, and the peak of the one that goes on working.
"""

import gc
import os
import sys
import threading
import time
import weakref

from common import Cycle, churn, peak, report

PARENT = os.getpid()
statuses = []


def in_child(action):
    if os.fork() == 0:
        os._exit(action())
    statuses.append(os.waitstatus_to_exitcode(os.wait()[1]))


def cannot_collect():
    cycle = weakref.ref(Cycle(1))
    gc.collect()
    return cycle() is not None


def inside():
    children = []
    weakref.finalize(Cycle(), lambda: children.append(os.fork()))
    while not children:
        Cycle()
    if os.getpid() == PARENT:
        statuses.append(os.waitstatus_to_exitcode(os.wait()[1]))
    churn()
    if os.getpid() != PARENT:
        sys.exit(cannot_collect() or (peak() >= 200 and "the child is not bounded"))


def between():
    for _ in range(20):
        for _ in range(5):
            weakref.finalize(Cycle(), time.sleep, 0.002)
        in_child(cannot_collect)


def during():
    """Python itself cannot collect in this child, so it only has to work and to end."""
    entered, forked = threading.Event(), threading.Event()

    def work():
        weakref.finalize(Cycle(), lambda: (entered.set(), forked.wait()))
        while not entered.is_set():
            Cycle()
        churn()

    worker = threading.Thread(target=work)
    worker.start()
    entered.wait()
    in_child(lambda: churn(20) or 0)
    forked.set()
    worker.join()


def once():
    churn(30)
    in_child(lambda: in_child(cannot_collect) or statuses[-1])
    churn(30)
    in_child(cannot_collect)


gc.collect()
{"inside": inside, "between": between, "during": during, "once": once}[sys.argv[1]]()
report(statuses=statuses)
