# SPDX-License-Identifier: GPL-2.0-only
"""usage: loops.py bare|sized|peer|kept|work TURNS. Prints the CPU time of one turn.

The peer is the least that notices an object's death: a weak reference with a callback.
"""

import sys
import time
from weakref import ref


class Wrapper:
    pass


def bare(turns):
    for _ in range(turns):
        Wrapper()


def sized(turns):
    set_size = sys.modules["extmem"].set_size
    for _ in range(turns):
        wrapper = Wrapper()
        set_size(wrapper, 1024)


def kept(turns):
    set_size = sys.modules["extmem"].set_size
    wrappers = []
    for _ in range(turns):
        wrappers.append(Wrapper())
        set_size(wrappers[-1], 1)
    return wrappers


def peer(turns):
    references = set()
    keep, drop = references.add, references.discard
    for _ in range(turns):
        wrapper = Wrapper()
        keep(ref(wrapper, drop))


def work(turns):
    recent = [None] * 1000
    for i in range(turns):
        recent[i % 1000] = [Wrapper(), str(i)]


def main(how, turns):
    if how in ("sized", "kept"):
        __import__("extmem")
    clock = time.process_time()
    result = globals()[how](int(turns))
    print(f'{{"ns": {(time.process_time() - clock) / int(turns) * 1e9}}}')
    return result


main(*sys.argv[1:])
