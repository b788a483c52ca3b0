#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# arm64, in an emulated guest with Debian 12's root and Linux 6.12. Cross-compiled, these run
# there with the module loaded:
#
#   - the module's tests and the library's, without sanitizers
#   - the preload's tests of sampling
#   - the Lua adapter's tests, on Lua 5.4 and LuaJIT
port=arm64
. selftests/ports/common.sh

tap_case the_tests_pass run_port_tests
tap_done
