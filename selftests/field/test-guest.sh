#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Unmodified programs with the module.
. selftests/field/common.sh

a_program_that_disables_its_collector_survives_a_limit()
{
	assert_status 137 "$limited" 256M "$python" "$programs/training.py"
	assert_status 0 "$limited" 256M extmemctl run "$python" "$programs/training.py"
}

# sleeps COMMAND...: it prints a line and waits for one, in a cgroup with plenty of room.
sleeps()
{
	mkdir "/sys/fs/cgroup/roomy-$BASHPID"
	echo 1G >"/sys/fs/cgroup/roomy-$BASHPID/memory.max"
	echo 0 >"/sys/fs/cgroup/roomy-$BASHPID/cgroup.procs"
	coproc sleeper { exec extmemctl run "$@"; }
	pid=$!
	trap 'kill "$pid"' EXIT
	read -r <&"${sleeper[0]}"
	wait_for 30 is_registered
	wait_for 30 rests_for 3
}

is_registered()
{
	grep -qw "$pid" /proc/extmem/heaps
}

rests_for()
{
	local before

	before=$(wakeups_of "$pid")
	sleep "$1"
	(($(wakeups_of "$pid") == before))
}

tap_case 'NumPy in cycles' is_bounded "$python" arrays.py
tap_case 'Pillow in cycles' is_bounded "$python" photos.py
tap_case 'an idle Python is not woken' sleeps "$python" -c 'print(flush=True); input()'
tap_case 'an idle Lua is not woken' sleeps lua5.4 -e 'print() io.flush() io.read()'
# V8 would wake by itself to collect, after 8 s of rest.
tap_case 'an idle Node is not woken' sleeps node --no-memory-reducer -e 'console.log(); process.stdin.resume()'
tap_run a_program_that_disables_its_collector_survives_a_limit
