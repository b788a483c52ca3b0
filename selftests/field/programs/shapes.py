# SPDX-License-Identifier: GPL-2.0-only
"""Shapely's lines live in GEOS, which is C++. A route of 5 MB and its legs point at each other."""

import meter
import numpy
from shapely import wkb
from shapely.geometry import LineString

track = LineString(numpy.random.default_rng(1).random((40_000, 2))).wkb


class Route:
    def __init__(self):
        self.legs = {"route": self, "lines": [wkb.loads(track) for _ in range(5)]}


meter.loop(150, 6, lambda i: Route())
