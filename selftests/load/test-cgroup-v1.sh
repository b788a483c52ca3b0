#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# The library alone under cgroup v1. It takes a guest of its own.

[[ -n ${EXTMEM_GUEST-} ]] ||
	EXTMEM_LEDGER=/tmp/ledger exec "$(dirname "$0")/../vm/run" --kernel 6.1 --no-module --timeout 240 -- "$0" "$@"

# shellcheck source=selftests/load/rows.sh
. "$(dirname "$0")/rows.sh"

tap_case 'the memory controller moves to v1' "$here/../vm/cgroup-v1"
check 'herd: control' is_killed none --cgroup /sys/fs/cgroup/memory "${HERD[@]}"
check 'herd: alone' survives alone --cgroup /sys/fs/cgroup/memory "${HERD[@]}"
check 'hidden: control' is_killed none --cgroup /sys/fs/cgroup/memory "${HIDDEN[@]}"
check 'hidden: alone' survives alone --cgroup /sys/fs/cgroup/memory "${HIDDEN[@]}"
tap_case 'the ledger is clean' extmemctl ledger --expect 16 "$EXTMEM_LEDGER"
tap_done
