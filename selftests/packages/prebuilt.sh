#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Each ready-built package is installed from its file in the minimal root, and does its job there.
. selftests/packages/minimal.sh

the_root_has_no_compiler_and_no_libnl()
{
	make_dist
	new_root
	assert_eq "$(find "$root" -name 'libnl*' -o -name 'libextmem*' -o -name 'cc1*' -o \
		-path '*/bin/*' \( -name cc -o -name 'gcc*' -o -name 'clang*' -o -name make \))" ''
}

# npm_package SETTING
npm_package()
{
	inside npm install --offline --no-audit "$1" "/dist/extmem-$version.tgz"
	node_is_bounded
	grep -q libnl "$tmp/node_modules/extmem/LICENSE"
}

# Platforms that this machine cannot run are stood in for by files that cannot load.
npm_package_chooses_its_platform()
{
	local arch platform

	arch=$(node -p process.arch)
	for platform in "linux-$arch-musl" linux-s390x-glibc; do
		install -D /dev/null "$tmp/dist/prebuilds/$version/$platform/extmem.node"
	done
	make_dist DIST="$tmp/dist"
	inside npm install --offline --no-audit --ignore-scripts "./dist/extmem-$version.tgz"
	assert_eq "$(find "$tmp/node_modules/extmem/prebuilds" -name extmem.node | wc -l)" 3
	inside node -e 'require("extmem").stats()'

	rm -r "$tmp/node_modules/extmem/prebuilds/linux-$arch-glibc"
	assert_status 1 inside node -e 'require("extmem")'
	assert_match "$err" "no ready-built addon for linux-$arch-glibc. To compile one"
}

wheel()
{
	inside pip install --no-index --find-links /dist --only-binary :all: --target . extmem
	python_is_bounded
	grep -rq libnl "$tmp"/extmem-*.dist-info --include=LICENSE
}

# PEP 600: the tag names the newest version of glibc's that a file needs, and nothing else is needed.
wheel_tag_is_true()
{
	local wheel=("$dist/extmem-$version"-*-manylinux_*_"$(uname -m)".whl) newest

	/usr/bin/python3 -m zipfile -e "${wheel[0]}" "$tmp"
	objdump -p "$tmp"/extmem/*.so* >"$tmp/headers"
	newest=$(grep -oE 'GLIBC_2\.[0-9]+' "$tmp/headers" | sort -V | tail -n1)
	assert_match "${wheel[0]}" "-manylinux_2_${newest#*.}_"
	grep -x "Tag: cp311-abi3-manylinux_2_${newest#*.}_$(uname -m)" "$tmp"/*.dist-info/WHEEL
	assert_eq "$(awk '$1 == "NEEDED" && $2 !~ /^(ld-linux.*|libc|libresolv|libextmem)\.so/' "$tmp/headers")" ''
}

tarball_under_the_tool()
{
	inside tar -xf "/dist/$tarball"
	mv "$tmp/extmem" "$tmp/moved"
	every_runtime_is_bounded moved/bin/extmemctl run --
	assert_status 0 inside moved/bin/extmemctl doctor
	assert_match "$out" /job/moved/lib/libextmem-preload.so
}

# This is the command that uses most of the tool's libraries.
tarball_says_what_holds_the_memory()
{
	inside tar -xf "/dist/$tarball"
	assert_status 0 inside extmem/bin/extmemctl run -- python3 -c 'if True:
		import os, subprocess, time
		from PIL import Image
		kept = [Image.new("RGB", (1500, 1000), "red") for _ in range(20)]
		while "memfd:extmem" not in open("/proc/self/maps").read(): time.sleep(0.01)
		subprocess.check_call(["extmem/bin/extmemctl", "why", "--json", "--pprof", "profile", str(os.getpid())])'
	assert_match "$(jq -r '.libraries[0].name' <<<"$out")" _imaging
	gzip -t <"$tmp/profile"
}

tarball_under_the_variable()
{
	inside tar -xf "/dist/$tarball"
	rm -r "$tmp"/extmem/{bin,lib/extmem/tool}
	every_runtime_is_bounded env LD_PRELOAD=/job/extmem/lib/libextmem-preload.so
	is_bounded lua5.4 queries.lua env LUA_CPATH='extmem/lib/lua/5.4/?.so;;' lua5.4 -l extmem.watch
}

# Even this root has more than the C library, so see where the loader finds each one.
tarball_takes_only_the_c_library()
{
	inside tar -xf "/dist/$tarball"
	inside find extmem -type f \( -name '*.so' -o -name '*.node' -o -name extmemctl \) \
		-exec ldd {} + >"$tmp/found"
	grep -q libglib "$tmp/found"
	assert_eq "$(awk '$2 == "=>" && $3 !~ "^/job/" && $1 !~ /^lib(c|m|resolv)\.so/' "$tmp/found")" ''
}

tarball_has_each_licence()
{
	local library

	tar -xf "$dist/$tarball" -C "$tmp"
	cd "$tmp/extmem/share/licenses"
	for library in ../../lib/extmem/tool/*; do
		library=${library##*/}
		assert_match "$(grep "^${library%%.so*}[-.]" extmemctl.txt)" ': ([^;]+);'
		grep -qi copyright "${BASH_REMATCH[1]}"
	done
	grep ^libiberty.a: extmemctl.txt
	test -s LICENSE -a -s LICENSE.LGPL-2.1-only -a -s common-licenses/LGPL-2.1
}

a_file_that_needs_another_library_is_refused()
{
	assert_status 1 env CC=cc packaging/ship "$tmp" "$EXTMEM_BUILD/lib/libextmem.so"
	assert_match "$err" 'needs libnl'
}

tap_case 'the root has no compiler and no libnl' the_root_has_no_compiler_and_no_libnl
tap_case 'npm package, with install scripts off' npm_package --ignore-scripts
tap_case 'npm package, with install scripts on' npm_package --foreground-scripts
tap_run npm_package_chooses_its_platform wheel wheel_tag_is_true tarball_under_the_tool \
	tarball_says_what_holds_the_memory tarball_under_the_variable tarball_takes_only_the_c_library \
	tarball_has_each_licence a_file_that_needs_another_library_is_refused
