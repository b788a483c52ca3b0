#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# The library alone under cgroup v1. It takes a guest of its own: a controller
# that has had a child cannot change hierarchy, and Debian's 6.12 has no v1.

[[ -n ${EXTMEM_GUEST-} ]] ||
	EXTMEM_LEDGER=/tmp/ledger exec "$(dirname "$0")/../vm/run" --kernel 6.1 --no-module --timeout 240 -- "$0" "$@"

# shellcheck source=selftests/load/rows.sh
. "$(dirname "$0")/rows.sh"

mount_v1()
{
	echo -memory >/sys/fs/cgroup/cgroup.subtree_control
	mount -t tmpfs cgroups /sys/fs/cgroup
	mkdir /sys/fs/cgroup/memory
	mount -t cgroup -o memory memory /sys/fs/cgroup/memory
}

tap_case 'the memory controller moves to v1' mount_v1
check 'herd: control' is_killed none --cgroup /sys/fs/cgroup/memory "${HERD[@]}"
check 'herd: alone' survives alone --cgroup /sys/fs/cgroup/memory "${HERD[@]}"
check 'hidden: control' is_killed none --cgroup /sys/fs/cgroup/memory "${HIDDEN[@]}"
check 'hidden: alone' survives alone --cgroup /sys/fs/cgroup/memory "${HIDDEN[@]}"
tap_case 'the ledger is clean' extmemctl ledger --expect 16 "$EXTMEM_LEDGER"
tap_done
