# SPDX-License-Identifier: GPL-2.0-only
"""No cycles: a large index, and for each request a batch of 190 MiB that reference counting frees."""

import gc

from common import report

index = [{"id": i, "tags": [i]} for i in range(1_500_000)]
before = gc.get_stats()[2]["collections"]
for _ in range(40):
    batch = [b"x" * 4_000_000 for _ in range(50)]
    sum(part.find(b"y") for part in batch)
    del batch
report(full_collections=gc.get_stats()[2]["collections"] - before)
