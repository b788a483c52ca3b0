# SPDX-License-Identifier: GPL-2.0-only
"""Each pycairo surface of 4 MB belongs to a widget whose signal handler is its own method."""

import cairo
import meter


class Widget:
    def __init__(self):
        self.surface = cairo.ImageSurface(cairo.FORMAT_ARGB32, 1000, 1000)
        self.on_expose = self.paint

    def paint(self, shade):
        context = cairo.Context(self.surface)
        context.set_source_rgb(shade, 0.5, 0.5)
        context.paint()


meter.loop(250, 8, lambda i: Widget().on_expose(i % 10 / 10))
