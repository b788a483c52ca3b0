# SPDX-License-Identifier: GPL-2.0-only
"""Each node of a computation graph holds 4 MB in NumPy, and knows both its inputs and its users."""

import meter
import numpy


class Node:
    def __init__(self, value, *inputs):
        self.value, self.inputs, self.users = value, inputs, []
        for node in inputs:
            node.users.append(self)


def step(i):
    weights = Node(numpy.full((1000, 1000), i, "float32"))
    Node(weights.value.sum(), weights)


meter.loop(250, 8, step)
