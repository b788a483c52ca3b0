# SPDX-License-Identifier: GPL-2.0-only
"""Draws and closes figures on TkAgg, whose images can be deleted only on Tk's thread."""

import gc

import matplotlib.pyplot as plt
from common import peak, report

plt.switch_backend("TkAgg")


def draw():
    figure = plt.figure(figsize=(16, 12))
    plt.plot(range(100))
    figure.canvas.draw()
    plt.close(figure)
    return figure.canvas.get_width_height()


draw()
gc.collect()
start = peak()
drawn = [draw() for _ in range(80)]
report(drawn=len(drawn), excess=peak() - start)
