# SPDX-License-Identifier: GPL-2.0-only
"""Four threads of a pool make garbage while the main thread waits. Counts finalizers elsewhere."""

import gc
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from common import Cycle, report

together = threading.Barrier(4)
workers, finalizers = set(), []


class Job(Cycle):
    def __del__(self):
        finalizers.append(threading.get_ident())


def work(_):
    workers.add(threading.get_ident())
    together.wait()
    for _ in range(40):
        Job()
        time.sleep(0.01)
    together.wait()
    gc.collect()
    together.wait()


gc.collect()
with ThreadPoolExecutor(4) as pool:
    list(pool.map(work, range(4)))
report(finalized=len(finalizers), elsewhere=sum(thread not in workers for thread in finalizers))
