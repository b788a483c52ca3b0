# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034,SC2154
. selftests/tools/common.sh

programs=$PWD/selftests/leaks/programs
holder=$EXTMEM_BUILD/selftests/leaks/holder
export PYTHONDONTWRITEBYTECODE=1

# start COMMAND...: it runs until the case ends. Sets $pid, and $said to its first line.
start()
{
	coproc subject { exec "$@"; }
	pid=$subject_PID
	trap 'kill -KILL "$pid" 2>/dev/null || true; wait' EXIT
	read -r -t 120 said <&"${subject[0]}"
}

# why [OPTION...]: leaves the JSON in $tmp/why, whose parts must add up.
why()
{
	extmemctl why --json --timeout 60s "$@" "$pid" >"$tmp/why"
	holds '.rss == .allocator_free_bytes + .file_bytes + .other_bytes + (.runtime.bytes // 0) +
		([.libraries[].bytes] | add // 0)'
	holds 'all(.libraries[]; .bytes == ([.stacks[].bytes] | add))'
}

# holds CONDITION: in jq, where near(BYTES; PERCENT) and mib are defined.
holds()
{
	jq -e "def near(b; p): (. - b | fabs) <= b * p / 100; def mib: . * 1048576; $1" "$tmp/why" >/dev/null ||
		fail "line ${BASH_LINENO[0]}: not so: $1"$'\n'"$(jq -c 'del(.. | .frames?)' "$tmp/why" | cut -c-3000)"
}

largest_type_is()
{
	[[ $(extmemctl stats --json --pid "$pid" | jq -r '[.heaps[].types[]] | max_by(.bytes).name') == $1* ]]
}
