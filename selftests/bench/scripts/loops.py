# SPDX-License-Identifier: GPL-2.0-only
"""usage: loops.py bare|sized|peer|work [TURNS]. Prints the CPU time of one turn.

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
    from extmem import set_size
    for _ in range(turns):
        set_size(Wrapper(), 1024)


def peer(turns):
    references = set()
    keep, drop = references.add, references.discard
    for _ in range(turns):
        wrapper = Wrapper()
        keep(ref(wrapper, drop))


def work(turns):
    kept = [None] * 1000
    for i in range(turns):
        kept[i % 1000] = [Wrapper(), str(i)]


def main(how, turns=1000000):
    clock = time.process_time()
    globals()[how](int(turns))
    print(f'{{"ns": {(time.process_time() - clock) / int(turns) * 1e9}}}')


main(*sys.argv[1:])
