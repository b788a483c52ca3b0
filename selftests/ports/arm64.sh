#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# arm64, in an emulated guest with Debian 12's root and Linux 6.12. Cross-compiled, these run
# there with the module loaded:
#
#   - the module's tests and the library's, without sanitizers
#   - the preload's tests of sampling, stacks and C++ operators
#   - the Lua adapter's tests, on Lua 5.4 and LuaJIT
#   - the tarball, the wheel and the npm package of "make dist", on Python 3.11 and Node 18
port=arm64
. selftests/ports/common.sh

the_packages_build()
{
	rm -rf "$build"/{dist,installed}
	port_make dist
	npm install --prefix "$build/installed" --offline --no-audit --ignore-scripts "$build"/dist/extmem-*.tgz
}

tap_case the_packages_build the_packages_build
tap_case the_tests_pass run_port_tests
tap_done
