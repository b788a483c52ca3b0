# SPDX-License-Identifier: GPL-2.0-only
"""Makes a preview of each of 200 pictures, and keeps none. It knows nothing of extmem.

A document and its layer point at each other, so only Python's collector can free them. The
collector counts objects, and sees no reason to run: the 6 MB of pixels are Pillow's.
"""

import resource

from PIL import Image


class Document:
    def __init__(self, image):
        self.layers = [{"document": self, "image": image}]

    def preview(self):
        return self.layers[0]["image"].resize((60, 40), Image.Resampling.NEAREST)


for number in range(1, 201):
    Document(Image.new("RGB", (1500, 1000), (number, 128, 128))).preview()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    print(f"{number} of 200 pictures, with {peak} MiB in use at most", flush=True)
