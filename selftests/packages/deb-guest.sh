#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# usage: deb-guest.sh KERNEL_FOLDER DEB...
#
# Install the packages, run the main job from them, and remove them again.
[[ -n ${EXTMEM_GUEST-} ]] || { echo "Bail out! This installs packages: run it in a guest"; exit 1; }
. selftests/packages/common.sh

kernel=$1
shift
modules=/lib/modules/$(uname -r)

# The guest's root is an overlay, so the host sees none of this.
become_a_machine_with_headers()
{
	mount -o remount,bind,rw /
	mkdir -p "$modules"
	ln -sfn "$kernel/build" "$modules/build"
	cp "$kernel$modules"/modules.{order,builtin*} "$modules"
}

dkms_builds_the_module_on_installation()
{
	become_a_machine_with_headers
	outside dpkg --no-triggers -i "$@" || { cat /var/lib/dkms/extmem/*/build/make.log; false; }
	assert_match "$(dkms status extmem)" "$(uname -r), x86_64: installed"
}

modprobe_loads_it()
{
	test ! -e /proc/extmem
	modprobe extmem
	test -e /proc/extmem/summary
}

lua_is_killed_without_extmem_and_flat_with_it()
{
	local group=/sys/fs/cgroup/stream
	local lua=(sh -c "echo 0 >$group/cgroup.procs && exec \"\$@\"" -
		   env LUA_CPATH="$tmp/?.so;;" lua5.4 "$jobs/stream.lua")

	frame_module 5.4
	mkdir "$group"
	echo 256M >"$group/memory.max"
	assert_status 137 outside "${lua[@]}" uncharged
	assert_flat module "${lua[@]}" charged
}

c_program_builds_and_runs()
{
	# shellcheck disable=SC2046 # one flag to a word
	outside cc -o "$tmp/stream" "$jobs/stream.c" $(outside pkg-config --cflags --libs extmem)
	assert_flat module "$tmp/stream"
}

tool_sees_a_script()
{
	assert_status 0 outside lua5.4 -e 'held = {}; require("extmem").set_size(held, 1234567)
		os.execute("extmemctl stats --json")'
	assert_match "$out" '"bytes": *1234567'
}

purge_leaves_nothing()
{
	local packages

	mapfile -t packages < <(dpkg-query -Wf '${Package}\n' '*extmem*')
	modprobe -r extmem
	outside dpkg --no-triggers --purge "${packages[@]}"
	assert_eq "$(find "$modules" /var/lib/dkms /usr/{src,bin,include,lib/python3/dist-packages} \
		/usr/lib/x86_64-linux-gnu/{,lua} -maxdepth 3 -name '*extmem*')" ''
}

tap_case "DKMS builds the module on installation" dkms_builds_the_module_on_installation "$@"
tap_case "modprobe loads it" modprobe_loads_it
tap_case "Python stays flat" assert_flat module python3 "$jobs/stream.py"
tap_case '"extmemctl run" reaches every runtime' unmodified_programs_get_a_heap extmemctl run --
tap_run lua_is_killed_without_extmem_and_flat_with_it c_program_builds_and_runs tool_sees_a_script \
	purge_leaves_nothing
