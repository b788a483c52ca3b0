# SPDX-License-Identifier: GPL-2.0-only
"""pyarrow carries its own allocator. A kept exception pins each table of 8 MB."""

import meter
import pyarrow

source = pyarrow.chunked_array([pyarrow.array(range(500_000))] * 2)


def load(i):
    table = pyarrow.table({"n": source.combine_chunks()})
    try:
        table["absent"]
    except KeyError as error:
        problem = error  # noqa: F841


meter.loop(200, 4, load)
