#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The conformance suite, for the two Luas that musl.sh has put first on the PATH.
export TEST_DRIVERS='lua luajit'
exec selftests/conformance/pytest selftests/conformance/test_{descriptors,garbage,process,requests}.py "$@"
