# SPDX-License-Identifier: GPL-2.0-only
"""R. Its packages are large, so only "make test-matrix" tests it, by setting TEST_R to an Rscript."""

import os

from drivers import Driver

DRIVER = os.environ.get("TEST_R") and Driver(
    "r", os.environ["TEST_R"], "", "subject.R", "young busy fork", file="r.so",
    options=("--vanilla", "--default-packages=base"))
