# SPDX-License-Identifier: GPL-2.0-only
"""A Pillow image of 6 MB is a layer of a document, and each points at the other."""

import meter
from PIL import Image


class Document:
    def __init__(self, image):
        self.layers = [{"document": self, "image": image}]

    def preview(self):
        return self.layers[0]["image"].resize((60, 40), Image.Resampling.NEAREST)


meter.loop(150, 5, lambda i: Document(Image.new("RGB", (1500, 1000), (i % 256, 1, 2))).preview())
