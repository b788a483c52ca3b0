#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
. selftests/runtimes/common.sh

for lua in ${TEST_LUA:-lua5.4 luajit}; do
	run_cases "$lua" selftests/runtimes/lua/api.lua
	[[ -n ${EXTMEM_GUEST-} ]] || run_cases "$lua" selftests/runtimes/lua/references.lua
done
tap_done
