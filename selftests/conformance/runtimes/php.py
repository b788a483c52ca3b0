# SPDX-License-Identifier: GPL-2.0-only
"""PHP. TEST_PHP names another interpreter, for which the driver must have been built."""

import os

from drivers import Driver

DRIVER = Driver("php", os.environ.get("TEST_PHP", "php"), "", "subject.php", "busy fork", stopped="obeys",
                file="php.so", options=("-n", "-d", "extension=ffi"))
