#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# What record says of a kill, with no module and to a user who is not root. It takes
# a guest of its own, to call the OOM killer.

[[ -n ${EXTMEM_GUEST-} ]] ||
	exec "$(dirname "$0")/../vm/run" --kernel 6.1 --no-module --timeout 240 -- "$0" "$@"

. selftests/tools/killing.sh

# the_host_s_killer_strikes CGROUP CAUSE. A guest that is really filled thrashes for minutes first.
the_host_s_killer_strikes()
{
	mkdir -p "$cgroups/$1"
	start "$1" 'echo 1000 >/proc/self/oom_score_adj; exec sleep 600'
	echo f >/proc/sysrq-trigger
	finish 137 "sleep: $2"
}

try_kills_in_cgroups
tap_case "the host's OOM killer" the_host_s_killer_strikes unlimited 'out of memory'
tap_case 'the root cgroup has no count' the_host_s_killer_strikes . 'probably out of memory'
tap_done
