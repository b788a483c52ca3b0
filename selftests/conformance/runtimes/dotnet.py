# SPDX-License-Identifier: GPL-2.0-only
"""TEST_DOTNET names its "dotnet". With none, and none on PATH, it is not tested."""

import os
import shutil

from drivers import BUILD, Driver

DOTNET = os.environ.get("TEST_DOTNET") or shutil.which("dotnet")

# Without diagnostics, a subject that is killed leaves no socket behind in /tmp.
DRIVER = DOTNET and Driver("dotnet", DOTNET, "", str(BUILD / "selftests/conformance/subject.dll"),
                           "young busy asleep threads hold", sleeps="sleep", stopped="declines",
                           env={"SUBJECT_FINALIZER_THREADS": "1", "DOTNET_EnableDiagnostics": "0"},
                           file="Extmem.Hook.dll", needs="threads prlimit64 proc")
