#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# musl, on x86-64. Built with Debian's musl-gcc, these run on the host:
#
#   - the library's tests, and the preload's tests of sampling and stacks
#   - the Lua adapter's tests and conformance suite, on Lua 5.4 and LuaJIT
#
# The library's link to the module is tested in a guest with Linux 6.12, and the tarball of
# "make dist" both there and on the host. The other runtimes' drivers are only compiled.
port=musl
. selftests/ports/common.sh

prefix=$(selftests/vm/cache musl) || exit

# The tool is the one for glibc. It takes the preload from beside the folder that it is in.
the_tests_pass()
{
	rm -rf "$build/dist"
	port_make all dist-tarball
	install -D -t "$build/bin" "$EXTMEM_BUILD/bin/extmemctl"
	PATH=$prefix/bin:$PATH run_port_tests
}

tap_run the_tests_pass
