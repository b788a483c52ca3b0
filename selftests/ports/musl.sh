#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# musl, on x86-64. Built with Debian's musl-gcc, these run on the host:
#
#   - the library's tests, and the preload's tests of sampling
#   - the Lua adapter's tests and conformance suite, on Lua 5.4 and LuaJIT
#
# The library's link to the module, and the tarball of "make dist", are tested in a guest with
# Linux 6.12. The other runtimes' drivers are compiled, and not run.
port=musl
. selftests/ports/common.sh

prefix=$(selftests/vm/cache musl) || exit

# The tool is the one for glibc. It takes the preload from beside the folder that it is in.
the_tests_pass()
{
	port_make all dist-tarball
	install -D -t "$build/bin" "$EXTMEM_BUILD/bin/extmemctl"
	PATH=$prefix/bin:$PATH run_port_tests
}

tap_run the_tests_pass
