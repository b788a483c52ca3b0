# SPDX-License-Identifier: GPL-2.0-only
"""usage: observers.py profile|trace|cprofile|timer|settings

Makes garbage under a tool of its own, and reports what that tool saw.
"""

import cProfile
import gc
import pstats
import signal
import sys
import threading

from common import Cycle, churn, report


def hooked(install, installed):
    seen = []

    def hook(frame, event, arg):
        if frame.f_code is Cycle.__init__.__code__:
            seen.append(event)
        return hook

    install(hook)
    churn()
    kept = installed() is hook
    install(None)
    return [kept, seen.count("call"), seen.count("return")]


def cprofile():
    with cProfile.Profile() as profile:
        churn()
    return {name: figures[0] for (_, _, name), figures in pstats.Stats(profile).stats.items()}


def timer():
    ticks, timers = [], (signal.ITIMER_REAL, signal.ITIMER_VIRTUAL)
    signal.signal(signal.SIGPROF, lambda *_: ticks.append(1))
    signal.setitimer(signal.ITIMER_PROF, 0.005, 0.005)
    churn()
    interval = signal.setitimer(signal.ITIMER_PROF, 0)[1]
    return [interval, bool(ticks), *map(signal.getitimer, timers)]


def settings():
    seen = set()
    gc.set_threshold(5000, 20)
    for _ in range(100):
        Cycle()
        seen.add((gc.isenabled(), gc.get_threshold(), gc.get_debug(), threading.active_count(),
                  sys.getswitchinterval(), sys.gettrace(), sys.getprofile()))
    return list(seen)


gc.collect()
report(seen={"profile": lambda: hooked(sys.setprofile, sys.getprofile),
             "trace": lambda: hooked(sys.settrace, sys.gettrace),
             "cprofile": cprofile, "timer": timer, "settings": settings}[sys.argv[1]]())
