# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# TAP for tests in bash. Source this, write a function for each case, and end
# with "tap_run case...", or with "tap_case NAME COMMAND..." lines and tap_done.
#
# A case runs in a subshell under "set -e", with a folder of its own in $tmp.
# What it prints is shown only if it fails. Remember that "set -e" ignores a
# command after "!" or before "&&": use the assertions below.

tap_count=0
tap_failed=0
tap_dir=$(mktemp -d)
chmod 755 "$tap_dir"
trap 'rm -rf "$tap_dir"' EXIT
echo "TAP version 13"

# tap_case NAME COMMAND...
tap_case()
{
	local name=$1 options=$- result

	shift
	tap_count=$((tap_count + 1))
	tmp=$tap_dir/$tap_count
	mkdir "$tmp"
	set +e
	(
		set -eEo pipefail
		trap 'echo "${BASH_SOURCE[0]}:$LINENO: failed: $BASH_COMMAND" >&2' ERR
		"$@"
	) >"$tmp.log" 2>&1
	result=$?
	[[ $options != *e* ]] || set -e
	if ((result == 0)); then
		echo "ok $tap_count $name"
	else
		awk '{ print "# " $0 }' "$tmp.log"
		echo "not ok $tap_count $name"
		tap_failed=1
	fi
}

tap_done()
{
	echo "1..$tap_count"
	exit "$tap_failed"
}

# tap_run FUNCTION...
tap_run()
{
	local name

	for name; do
		tap_case "$name" "$name"
	done
	tap_done
}

fail()
{
	echo "$*" >&2
	exit 1
}

# assert_eq ACTUAL EXPECTED
assert_eq()
{
	[[ $1 == "$2" ]] || fail "line ${BASH_LINENO[0]}: expected '$2', got '$1'"
}

# assert_match ACTUAL REGEX
assert_match()
{
	[[ $1 =~ $2 ]] || fail "line ${BASH_LINENO[0]}: expected a match for '$2', got '$1'"
}

# assert_status STATUS COMMAND...; leaves what it printed in $out and $err.
assert_status()
{
	local expected=$1 status=0

	shift
	out=$("$@" 2>"$tmp.err") || status=$?
	err=$(<"$tmp.err")
	((status == expected)) ||
		fail "line ${BASH_LINENO[0]}: '$*' exited with $status, not $expected"$'\n'"$out"$'\n'"$err"
}

# wait_for SECONDS COMMAND...: fail unless the command succeeds by then.
wait_for()
{
	local deadline=$((SECONDS + $1))

	shift
	until "$@"; do
		((SECONDS <= deadline)) || fail "line ${BASH_LINENO[0]}: gave up waiting for: $*"
		sleep 0.05
	done
}
