# SPDX-License-Identifier: GPL-2.0-only
"""gjs. Its packages are large, so only "make test-matrix" tests it, by setting TEST_GJS."""

import os

from drivers import BUILD, Driver

DRIVER = os.environ.get("TEST_GJS") and Driver(
    "gjs", os.environ["TEST_GJS"], "", "gjs.js", "busy asleep", sleeps="loop", file="gjs.so",
    env={"GI_TYPELIB_PATH": str(BUILD / "selftests/conformance")}, needs="threads epoll_create1")
