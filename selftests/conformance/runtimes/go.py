# SPDX-License-Identifier: GPL-2.0-only
"""TEST_GO_SUBJECT names a subject that another Go has built."""

import os
from dataclasses import replace

from drivers import BUILD, Driver

SUBJECT = os.environ.get("TEST_GO_SUBJECT")


class Go(Driver):
    def stoppable(self) -> Driver:
        """Debian's Go is too old to tell what "stop" has done."""
        return self if SUBJECT else replace(self, env=self.env | {"GOGC": "off"})


DRIVER = Go("go", "env", "", SUBJECT or str(BUILD / "selftests/conformance/subject-go"),
            "busy asleep threads hold", sleeps="sleep", stopped="obeys", file="go.so",
            env={"SUBJECT_FINALIZER_THREADS": "1"}, needs="threads epoll_create1 eventfd2")
