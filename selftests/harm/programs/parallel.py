# SPDX-License-Identifier: GPL-2.0-only
"""usage: parallel.py brief|strangers|forking

Two workers make garbage, and their finalizers must run on a worker. Meanwhile the main thread
starts hundreds of threads that end at once, or computes, or forks. The module "threading" does
not know of workers that are "strangers".
"""

import _thread
import gc
import os
import sys
import threading
import time

from common import MIB, Cycle, report

shape = sys.argv[1]
together = threading.Barrier(2)
workers: list[int] = []
finalizers: list[int] = []
ended: list[bool] = []


class Job(Cycle):
    def __del__(self) -> None:
        finalizers.append(_thread.get_native_id())


def work() -> None:
    workers.append(_thread.get_native_id())
    for _ in range(200):
        Job(MIB)
        time.sleep(0.002)
    together.wait()
    # It does nothing while the other worker is collecting.
    while len(finalizers) < 400:
        gc.collect()
    ended.append(True)


def brief() -> None:
    thread = threading.Thread(target=int)
    thread.start()
    thread.join()


def fork() -> None:
    if os.fork() == 0:
        os._exit(0)
    assert os.wait()[1] == 0
    time.sleep(0.02)


gc.collect()
gc.set_threshold(10**9)
for _ in range(2):
    if shape == "strangers":
        _thread.start_new_thread(work, ())
    else:
        threading.Thread(target=work).start()
while len(ended) < 2:
    {"brief": brief, "strangers": int, "forking": fork}[shape]()
# Starting a thread or a process takes page faults too, so the main thread may rightly collect.
allowed = workers if shape == "strangers" else [*workers, os.getpid()]
report(finalized=len(finalizers), elsewhere=sum(thread not in allowed for thread in finalizers))
