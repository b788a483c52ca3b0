# SPDX-License-Identifier: GPL-2.0-only
"""A matplotlib figure is full of cycles, and holds the 12 MB that it was drawn on."""

import meter
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure


def draw(i):
    figure = Figure(figsize=(10, 7.5), dpi=200)
    figure.add_subplot().plot([0, i, 1])
    FigureCanvasAgg(figure).draw()


draw(0)
meter.loop(60, 3, draw)
