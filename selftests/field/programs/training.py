# SPDX-License-Identifier: GPL-2.0-only
"""The program turns its collector off, and a recursive closure pins each sample of 3 MB."""

import gc

import meter
import numpy

gc.disable()


def step(i):
    leaves = []

    def flatten(node):
        if isinstance(node, list):
            for child in node:
                flatten(child)
        else:
            leaves.append(node)

    flatten([[numpy.full((3, 512, 512), i, "float32")]])


meter.loop(300, 8, step)
