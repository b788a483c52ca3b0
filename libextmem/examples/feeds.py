# SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
"""A feed reader whose memory climbs. It knows nothing of extmem."""

import sys

from lxml import etree

titles: list[str] = []


def read_feed(number: int) -> None:
    feed = etree.fromstring(b"<feed>%s</feed>" % (b"<entry><title>News %d</title></entry>" % number * 5000))
    # Each string that xpath() returns keeps its element, and so the whole document.
    titles.append(feed.xpath("//title/text()")[0])


for number in range(100):
    read_feed(number)
print("ready", flush=True)
sys.stdin.read()
