#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The library and the module compile for arm64, with no warning. Nothing is run.
. selftests/tap.sh

root=$(selftests/vm/cache arm64) || exit

# cross_builds FILE SETTING...
cross_builds()
{
	env -u MAKEFLAGS make -sj"$(nproc)" O="$tmp" "$tmp/$1" "${@:2}"
	assert_match "$(readelf -h "$tmp/$1")" 'Machine: +AArch64'
}

library_compiles()
{
	export PKG_CONFIG_SYSROOT_DIR=$root PKG_CONFIG_LIBDIR=$root/usr/lib/aarch64-linux-gnu/pkgconfig
	cross_builds lib/libextmem.so CC=aarch64-linux-gnu-gcc AR=aarch64-linux-gnu-ar \
		LDFLAGS="-L$root/lib/aarch64-linux-gnu -Wl,--no-undefined"
}

# modpost fails on a symbol that Debian's arm64 kernel does not export.
module_compiles()
{
	export CROSS_COMPILE=aarch64-linux-gnu- KCFLAGS=-Werror
	cross_builds extmem.ko KDIR="$(realpath "$root/build")"
}

tap_run library_compiles module_compiles
