#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# "make test-matrix" runs the rest of their tests.
. selftests/runtimes/common.sh

for lua in lua5.{1,2,3}; do
	run_cases "$lua" selftests/runtimes/lua/api.lua
done
tap_done
