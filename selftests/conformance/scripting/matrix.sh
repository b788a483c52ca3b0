#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# usage: matrix.sh [PYTEST_OPTION...]
#
# The conformance suite, the denied calls and the hundreds of starts, for Debian's gjs and R.
export TEST_GJS=gjs TEST_R=Rscript

exec selftests/conformance/pytest selftests/conformance/{test_*,scripting/test_*,matrix/starts}.py \
	selftests/harm/test_denied.py -k 'gjs or [r] or [r- or -r-' "$@"
