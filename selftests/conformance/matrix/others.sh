#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The tests that need an X server, the denied calls that "make test" leaves out, and
# hundreds of starts.
exec selftests/conformance/pytest selftests/harm/{tkagg,test_denied}.py selftests/conformance/matrix/starts.py \
	-k 'not (test_denied and watch)' "$@"
