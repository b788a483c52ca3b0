#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The tests that need gVisor or an X server, and the denied calls that "make test" leaves out.
exec selftests/conformance/pytest selftests/harm/{gvisor,tkagg,test_denied}.py \
	-k 'not (test_denied and watch)' "$@"
