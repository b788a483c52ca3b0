# SPDX-License-Identifier: GPL-2.0-only
"""SciPy's sparse LU factors live in SuperLU. Each solver caches a closure that holds it."""

import meter
from scipy import sparse
from scipy.sparse.linalg import splu

SIZE = 20_000
matrix = sparse.diags([-1, 4, -1], [-1, 0, 1], shape=(SIZE, SIZE), format="csc")


class Solver:
    def __init__(self):
        self.factors = splu(matrix)
        self.solve = lambda b: self.factors.solve(b)


meter.loop(200, 8, lambda i: Solver().solve(matrix.diagonal()))
