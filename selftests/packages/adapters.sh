#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Each adapter through its own package manager, with no libextmem installed.
. selftests/packages/common.sh

npm_installs_the_tarball()
{
	local here=(env -C "$tmp" PATH="$node_path")

	npm_install --ignore-scripts "$dist/extmem-$version.tgz"
	cp libextmem/examples/frames.js "$tmp"
	assert_status 0 outside "${here[@]}" node -r extmem/watch frames.js
	assert_match "$out" '^peak [0-9]{1,2} MiB'
	outside "${here[@]}" node --input-type=module -e 'import { getSize } from "extmem"; getSize({})'
	test -e "$(outside "${here[@]}" node -p 'require("extmem/headers")')/extmem/node.h"
	assert_loads "$tmp"/node_modules/extmem/prebuilds/linux-"$(node -p process.arch)"-glibc/libextmem.so.0 \
		"${here[@]}" node -r extmem -p 'fs.readFileSync("/proc/self/maps", "utf8")'
}

# pip_installs FILE
pip_installs()
{
	pip_install "$1"
	assert_flat '\w+' PYTHONPATH="$tmp" python3 -m extmem "$jobs/stream.py"
	test -e "$tmp/extmem/include/extmem/python.h" -a -e "$tmp/extmem/py.typed"
	assert_loads "$tmp/extmem/libextmem.so.0" PYTHONPATH="$tmp" \
		python3 -c 'import extmem; print(open("/proc/self/maps").read())'
	diff <(cd "$EXTMEM_BUILD/python" && find extmem -name '*.py' | sort) \
		<(cd "$tmp" && find extmem -name '*.py' | sort)
}

luarocks_makes_the_rock()
{
	tar -xf "$dist/extmem-lua-$version.tar.gz" -C "$tmp"
	outside env -C "$tmp/extmem-lua-$version" HOME="$tmp" \
		luarocks --lua-version 5.4 --tree "$tmp/tree" make CFLAGS=-fPIC
	frame_module 5.4
	assert_flat '\w+' LUA_CPATH="$tmp/tree/lib/lua/5.4/?.so;$tmp/?.so" lua5.4 "$jobs/stream.lua" charged
	readelf -d "$tmp/tree/lib/lua/5.4/extmem.so" | grep NODELETE
	assert_loads "$tmp/tree/lib/lua/5.4/libextmem.so.0" LUA_CPATH="$tmp/tree/lib/lua/5.4/?.so" \
		lua5.4 -l extmem -e 'print(io.open("/proc/self/maps"):read("a"))'
}

tap_case 'make dist' make_dist
tap_case 'pip installs the wheel' pip_installs "$dist/extmem-$version"-cp311-abi3-manylinux_*_"$(uname -m)".whl
tap_case 'pip installs the sdist' pip_installs "$dist/extmem-$version.tar.gz"
tap_run npm_installs_the_tarball luarocks_makes_the_rock
