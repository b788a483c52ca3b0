#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# A port's packages keep a program small, and in a guest they register with the module. This runs
# after musl.sh or arm64.sh has built them. musl has only the tarball.
. selftests/packages/common.sh

tree=$tap_dir/extmem
lua=$(command -v lua5.4)
# An emulated collection seems so costly that it would be put off, so there a budget sets the pace.
mode=alone paced=()
[[ -z ${EXTMEM_GUEST-} ]] || mode=module paced=(EXTMEM_BUDGET=32M)

# has_no_libnl COMMAND...: the command prints its /proc/self/maps.
has_no_libnl()
{
	assert_status 0 outside "$@"
	assert_match "$out" "$tap_dir/[^ ]*/libextmem\.so"
	assert_eq "$(grep -c "libnl\|$EXTMEM_BUILD" <<<"$out")" 0
}

# lua_is_kept_small WRAPPER...
lua_is_kept_small()
{
	local stream=("${paced[@]}" LUA_CPATH="$tmp/?.so" "$@" "$lua" "$jobs/stream.lua" uncharged)

	frame_module 5.4
	assert_status 0 outside EXTMEM_MODE=off "${stream[@]}"
	((${out% *} >= 600)) || fail "the control held only ${out% *} MiB"
	assert_status 0 outside "${stream[@]}"
	((${out% *} <= 64)) || fail "it held ${out% *} MiB"
	has_no_libnl "$@" "$lua" -e 'print(io.open("/proc/self/maps"):read("a"))'
}

the_tarballs_adapter_registers()
{
	frame_module 5.4
	assert_flat "$mode" "${paced[@]}" LUA_CPATH="$tree/lib/lua/5.4/?.so;$tmp/?.so" \
		"$lua" "$jobs/stream.lua" charged
}

pip_installs_the_wheel()
{
	outside python3 -m pip install --no-index --no-cache-dir --find-links "$dist" --only-binary :all: \
		--target "$tmp" extmem
	assert_flat "$mode" "${paced[@]}" PYTHONPATH="$tmp" python3 -m extmem "$jobs/stream.py"
	has_no_libnl PYTHONPATH="$tmp" python3 -c 'import extmem; print(open("/proc/self/maps").read())'
}

# The guest has no npm, so arm64.sh has installed the package, with its scripts off.
node_loads_the_npm_package()
{
	cp -r "$EXTMEM_BUILD/installed/node_modules" libextmem/examples/frames.js "$tmp"
	assert_status 0 outside "${paced[@]}" env -C "$tmp" node -r extmem/watch frames.js
	assert_match "$out" '^peak [0-9]{1,2} MiB, module$'
	has_no_libnl env -C "$tmp" node -r extmem -p 'fs.readFileSync("/proc/self/maps", "utf8")'
}

tar -xf "$dist"/extmem-*-linux-*.tar.gz -C "$tap_dir" --no-same-owner
tap_case "the tarball's preload" lua_is_kept_small LD_PRELOAD="$tree/lib/libextmem-preload.so"
tap_case "the tarball's adapter" the_tarballs_adapter_registers
if [[ $(uname -m) == aarch64 ]]; then
	tap_case "the tarball's tool" lua_is_kept_small "$tree/bin/extmemctl" run --
	tap_case "the tarball's other drivers" unmodified_programs_get_a_heap "$tree/bin/extmemctl" run --
	tap_case 'the wheel' pip_installs_the_wheel
	tap_case 'the npm package' node_loads_the_npm_package
fi
tap_done
