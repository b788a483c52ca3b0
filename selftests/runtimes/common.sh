# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# What the runtimes' tests share.

. selftests/tap.sh
export PYTHONDONTWRITEBYTECODE=1
export PYTHONPATH=$PYTHONPATH:$EXTMEM_BUILD/selftests/runtimes/python

# run_cases COMMAND...: with no more arguments it lists its cases, and with one it runs that one.
run_cases()
{
	local name names

	names=$("$@") || names=listing
	for name in ${names:-listing}; do
		tap_case "${1##*/} $name" "$@" "$name"
	done
}

# excess OPERATOR MIB COMMAND...: the command prints JSON with its peak "excess", in MiB.
excess()
{
	assert_status 0 "${@:3}"
	assert_match "$out" '"excess": ?([0-9]+)'
	echo "# ${BASH_REMATCH[1]} MiB: ${*:3}" >&"$notes"
	test "${BASH_REMATCH[1]}" "$1" "$2" || fail "the excess is ${BASH_REMATCH[1]} MiB: $out"
}

# at_most KEY LIMIT: of the JSON in $out.
at_most()
{
	assert_match "$out" "\"$1\": ?([0-9]+)"
	((BASH_REMATCH[1] <= $2)) || fail "$1 is ${BASH_REMATCH[1]}: $out"
}

# needs_a_gibibyte COMMAND...
needs_a_gibibyte()
{
	excess -ge 1000 "$@"
	at_most 'full_?[cC]ollections' 10
}

wakeups_of()
{
	awk '$1 == "voluntary_ctxt_switches:" { sum += $2 } END { print sum }' "/proc/$1"/task/*/status
}

# is_not_woken COMMAND...: the command prints a line, and then waits for one.
is_not_woken()
{
	local pid before woken

	coproc sleeper { exec "$@"; }
	pid=$!
	read -r <&"${sleeper[0]}"
	sleep 0.5
	before=$(wakeups_of "$pid")
	sleep 2
	woken=$(($(wakeups_of "$pid") - before))
	echo >&"${sleeper[1]}"
	wait "$pid"
	((woken <= 3)) || fail "it woke $woken times"
}

exec {notes}>&1
