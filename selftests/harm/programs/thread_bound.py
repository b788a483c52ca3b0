# SPDX-License-Identifier: GPL-2.0-only
"""usage: thread_bound.py main|joined|polling|computing|pool

A wrapper commits to sqlite when it is finalized, which works only on the connection's thread.
The argument says what the main thread does meanwhile.
"""

import gc
import sqlite3
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from common import Cycle, report

rows = []


class Job(Cycle):
    def __init__(self, db):
        super().__init__()
        self.db = db

    def __del__(self):
        self.db.execute("insert into done values(1)")


def work():
    db = sqlite3.connect(":memory:")
    db.execute("create table done(job)")
    for _ in range(200):
        Job(db)
    gc.collect()
    rows.extend(db.execute("select count(*) from done").fetchone())


def beside(wait):
    worker = threading.Thread(target=work)
    worker.start()
    wait()
    worker.join()


def poll():
    while not rows:
        time.sleep(0.001)


def compute():
    number = 1
    while not rows:
        number = number * 48271 % 2147483647


def in_pool():
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(threading.Barrier(4).wait, [None] * 4))
        pool.submit(work).result()


gc.collect()
{"main": work, "joined": lambda: beside(int), "polling": lambda: beside(poll),
 "computing": lambda: beside(compute), "pool": in_pool}[sys.argv[1]]()
report(rows=rows[0])
