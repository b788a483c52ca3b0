#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The library, and the module for Linux 6.1, compile for arm64 with no warning.
# selftests/ports/arm64.sh runs them.
. selftests/tap.sh

# cross_builds FILE
cross_builds()
{
	KCFLAGS=-Werror selftests/ports/make arm64 -sj"$(nproc)" O="$tmp" "$tmp/$1"
	assert_match "$(readelf -h "$tmp/$1")" 'Machine: +AArch64'
}

tap_case library_compiles cross_builds lib/libextmem.so
# modpost fails on a symbol that Debian's arm64 kernel does not export.
tap_case module_compiles cross_builds kmod/6.1-arm64/extmem.ko
tap_done
