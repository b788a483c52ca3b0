#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# What record says of a kill under cgroup v1. It takes a guest of its own.

[[ -n ${EXTMEM_GUEST-} ]] ||
	exec "$(dirname "$0")/../vm/run" --kernel 6.1 --no-module --timeout 240 -- "$0" "$@"

. selftests/tools/killing.sh

cgroups=/sys/fs/cgroup/memory limit_file=memory.limit_in_bytes

tap_case 'the memory controller moves to v1' selftests/vm/cgroup-v1
try_kills_in_cgroups
tap_done
