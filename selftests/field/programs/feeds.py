# SPDX-License-Identifier: GPL-2.0-only
"""lxml builds each feed from 3 MB of small blocks. A reader's table of handlers makes the cycle."""

import meter
from lxml import etree

FEED = b"<feed>%s</feed>" % b"".join(b'<entry id="%d"><title>News</title></entry>' % n for n in range(5000))


class Reader:
    def __init__(self, text):
        self.root = etree.fromstring(text)
        self.handlers = {"feed": self.count}

    def count(self):
        return len(self.root)


meter.loop(300, 8, lambda i: Reader(FEED).handlers["feed"]())
