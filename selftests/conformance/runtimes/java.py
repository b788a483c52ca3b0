# SPDX-License-Identifier: GPL-2.0-only
"""TEST_JAVA names another JVM."""

import os
from dataclasses import replace

from drivers import BUILD, Driver

OUT = BUILD / "selftests/conformance"


class Java(Driver):
    def stoppable(self) -> Driver:
        return replace(self, options=("-XX:+DisableExplicitGC", *self.options))


DRIVER = Java("java", os.environ.get("TEST_JAVA", "java"), "", str(OUT / "subject.jar"),
              "busy asleep threads hold", sleeps="sleep", stopped="obeys", file="java.so",
              options=("-Xcheck:jni", "--enable-native-access=ALL-UNNAMED", "-XX:-UsePerfData", "-jar"),
              env={"SUBJECT_FINALIZER_THREADS": "1"}, needs="threads prlimit64 proc")
