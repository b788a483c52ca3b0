# SPDX-License-Identifier: GPL-2.0-only
"""usage: loops.py bare|sized|work. Prints the CPU time of one turn."""

import sys
import time

TURNS = 1000000


class Wrapper:
    pass


def main(how):
    set_size = __import__("extmem").set_size if how == "sized" else None
    kept = [None] * 1000
    clock = time.process_time()
    for i in range(TURNS):
        wrapper = Wrapper()
        if set_size:
            set_size(wrapper, 1024)
        elif how == "work":
            kept[i % 1000] = [wrapper, str(i)]
    print(f'{{"ns": {(time.process_time() - clock) / TURNS * 1e9}}}')


main(sys.argv[1])
