# SPDX-License-Identifier: GPL-2.0-only
"""Closes what it inherited, opens its logs, works and forks."""

import os
import tempfile

from common import churn, report

os.closerange(3, 1024)
logs = [tempfile.TemporaryFile(buffering=0) for _ in range(64)]
churn(150)
if os.fork() == 0:
    os._exit(sum(os.write(log.fileno(), b"c") != 1 for log in logs))
report(child=os.wait()[1], logs=[os.pread(log.fileno(), 99, 0).decode("latin1") for log in logs])
