# SPDX-License-Identifier: GPL-2.0-only
"""usage: pool.py fork|spawn|forkserver. Workers leave Pillow's images of 6 MB in cycles."""

import json
import multiprocessing
import sys

import meter
from PIL import Image


class Job:
    def __init__(self, image):
        self.image, self.job = image, self


def work(_):
    return meter.measure(150, 4, lambda i: Job(Image.new("RGB", (1500, 1000), (i % 256, 1, 2))))


if __name__ == "__main__":
    with multiprocessing.get_context(sys.argv[1]).Pool(2, maxtasksperchild=1) as pool:
        workers = pool.map(work, range(2), 1)
    print(json.dumps({key: max(figures[key] for figures in workers) for key in workers[0]}))
