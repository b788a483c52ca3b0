#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# What a command may count on inside the guest.
. selftests/tap.sh

kernel_is_the_chosen_one_with_the_module()
{
	if [[ $EXTMEM_GUEST == latest ]]; then
		dpkg --compare-versions "$(uname -r)" ge 7.2 || fail "this is Linux $(uname -r)"
	else
		assert_match "$(uname -r)" "^${EXTMEM_GUEST/debug/6.12}\\."
	fi
	test -f "$EXTMEM_KO" -a -d /sys/module/extmem
}

host_files_are_read_only()
{
	assert_status 1 touch Makefile
	assert_match "$err" 'Read-only'
	assert_status 1 touch /etc/new
}

any_user_reaches_the_build_and_the_usual_devices()
{
	setpriv --reuid 1234 --regid 1234 --clear-groups bash -ec \
		"cat <(cat ${EXTMEM_BUILD@Q}/env.sh) >/dev/null; rm \$(mktemp) \$(mktemp -p /dev/shm); : </dev/ptmx"
}

loopback_is_up()
{
	assert_eq $(($(</sys/class/net/lo/flags) & 1)) 1
}

# Its backtrace in the kernel's log must not fail the run.
a_cgroup_limit_kills()
{
	local group=/sys/fs/cgroup/guest-test

	mkdir "$group"
	echo 16M >"$group/memory.max"
	assert_status 137 sh -c "echo 0 >$group/cgroup.procs && exec dd if=/dev/zero of=/dev/null bs=64M count=1"
	wait_for 10 rmdir "$group"
}

tap_run kernel_is_the_chosen_one_with_the_module host_files_are_read_only \
	any_user_reaches_the_build_and_the_usual_devices loopback_is_up a_cgroup_limit_kills
