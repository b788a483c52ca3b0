# SPDX-License-Identifier: GPL-2.0-only
"""Ruby. TEST_RUBY names another interpreter."""

import os

from drivers import Driver

DRIVER = Driver("ruby", os.environ.get("TEST_RUBY", "ruby"), "", "subject.rb", "young busy threads fork",
                stopped="obeys", file="ruby.so")
