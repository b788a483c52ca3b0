#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
exec selftests/conformance/pytest selftests/conformance/test_*.py "$@"
