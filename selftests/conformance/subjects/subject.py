# SPDX-License-Identifier: GPL-2.0-only
"""Python's subject. ../subject.py describes the commands."""

import ctypes
import gc
import os
import select
import sys
import threading
import time

# Later, its growth would bring a collection, and where there are no generations take the canary.
if os.environ.get("SUBJECT_SLEEP") == "asyncio":
    import asyncio

native = ctypes.PyDLL(os.environ["SUBJECT_NATIVE"] + "/native.so")
# Like NumPy and Pillow, it lets go of the GIL to fill a block.
native.block_new = ctypes.CDLL(native._name).block_new
native.block_new.restype = ctypes.c_void_p
native.block_free.argtypes = [ctypes.c_void_p]


class Block:
    def __init__(self, canary=False):
        self.me, self.block = self, native.block_new(canary)

    def __del__(self, free=native.block_free):
        free(self.block)


def churn(count):
    for _ in range(int(count)):
        Block()


def threads(count, blocks):
    # The main thread allocates too while it starts threads, and may then rightly collect.
    all_started = threading.Event()

    def work():
        all_started.wait()
        churn(blocks)
        native.native_report(b"worked")

    workers = [threading.Thread(target=work) for _ in range(int(count))]
    for worker in workers:
        worker.start()
    all_started.set()
    for worker in workers:
        worker.join()


def background(blocks):
    def work():
        churn(blocks)
        native.native_report(b"worked")
        time.sleep(3600)

    threading.Thread(target=work, daemon=True).start()


def plant():
    canary = Block(True)
    gc.collect()
    del canary


def sleep(how):
    lock, other = threading.Lock(), threading.Thread(target=time.sleep, args=[3600], daemon=True)
    lock.acquire()
    native.native_report(b"sleeping")
    {"sleep": lambda: time.sleep(3600),
     "select": lambda: select.select([], [], []),
     "lock": lock.acquire,
     "read": sys.stdin.readline,
     "join": lambda: (other.start(), other.join()),
     "asyncio": lambda: asyncio.run(asyncio.sleep(3600))}[how]()


def fork():
    if os.fork():
        assert os.wait()[1] == 0


def stats(key):
    import extmem
    print("stats", extmem.stats()[key], flush=True)


COMMANDS = {"churn": churn, "threads": threads, "background": background, "plant": plant, "sleep": sleep,
            "fork": fork, "stats": stats, "stop": gc.disable, "turn": lambda: time.sleep(0.01),
            "generational": lambda: None, "exit": lambda status: sys.exit(int(status))}

gc.collect()
native.native_report(b"done")
for line in sys.stdin:
    verb, *words = line.split()
    if verb in COMMANDS:
        COMMANDS[verb](*words)
    else:
        native.native_obey(line.encode())
    native.native_report(b"done")
