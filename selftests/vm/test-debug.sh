#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# A command that succeeds still fails its run on the debug kernel if it did damage.
. selftests/tap.sh

# planted FAULT REGEX
planted()
{
	assert_status 125 selftests/vm/run --kernel debug --no-module -- sh -c \
		"insmod ${EXTMEM_BUILD@Q}/kmod/debug/faults.ko fault=$1 && rmmod faults && echo planted"
	assert_eq "$out" planted
	assert_match "$err" "$2"
}

tap_case "a use after free is found" planted use-after-free 'KASAN: slab-use-after-free in [a-z_]+.*\[faults\]'
tap_case "a leak is found" planted leak 'unreferenced object.*comm "insmod"'
tap_done
