# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# For tests whose cases are runs of extmem-load. Such a test takes patterns as
# its arguments, and then runs only the cases whose names match one.

here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
patterns=("$@")
# shellcheck source=selftests/tap.sh
. "$here/../tap.sh"
# shellcheck source=selftests/load/shapes.sh
. "$here/shapes.sh"
exec {notes}>&1

# The library alone is tried under cgroup v2 on 6.12, and under v1 on 6.1.
POLICIES=(alone module)
[[ ${EXTMEM_GUEST-} != 6.1 ]] || POLICIES=(module)

# check NAME COMMAND...
check()
{
	local IFS='|'

	[[ $1 =~ (${patterns[*]}) ]] || return 0
	unset IFS
	tap_case "$@"
}

# load STATUS POLICY ARGUMENT...: the report is left in $out, and noted in the log.
load()
{
	assert_status "$1" extmem-load --timeout 120s --fail-fast --policy "${@:2}"
	echo "# $(tr -s ' \n' ' ' <<<"$out")" >&"$notes"
}

survives() { load 0 "$@"; }
is_killed() { load 1 "$@"; }

# with_extmem NAME ARGUMENT...
with_extmem()
{
	local policy

	for policy in "${POLICIES[@]}"; do
		check "$1: $policy" survives "$policy" "${@:2}"
	done
}

# row NAME ARGUMENT...
row()
{
	check "$1: control" is_killed none "${@:2}"
	with_extmem "$@"
}
