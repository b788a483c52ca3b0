#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
. selftests/tap.sh

v1=selftests/tools/data/ledger-v1.txt
clean='ledger clean: 3 lines, 52 collections, 7200 verified polls, longest wait for a poll 6.0 MiB'

# refused SED-SCRIPT MESSAGE
refused()
{
	sed "$1" "$v1" >"$tmp/ledger"
	assert_status 1 extmemctl ledger --expect 1 "$tmp/ledger"
	assert_match "$err" "$2"
	assert_eq "$out" ""
}

version_1_is_read_whole()
{
	assert_status 0 extmemctl ledger --expect 3 "$v1"
	assert_eq "$out" "$clean"
}

a_file_saved_on_windows_is_the_same()
{
	{ printf '\xef\xbb\xbf'; sed 's/$/ \r\n\r/' "$v1"; } >"$tmp/ledger"
	assert_eq "$(extmemctl ledger --expect 3 - <"$tmp/ledger")" "$clean"
}

too_few_lines_fail()
{
	assert_status 1 extmemctl ledger --expect 4 "$v1"
	assert_match "$err" 'expected at least 4 lines, found 3'
	assert_status 1 extmemctl ledger /dev/null
	assert_status 3 extmemctl ledger --expect 0 "$tmp/absent"
	assert_status 3 extmemctl ledger --expect 0 "$tmp"
}

a_firing_or_a_violation_fails()
{
	refused '1s/valve_firings=0/valve_firings=2/' 'line 1: lua5.4 \(pid 4211\) had 2 valve firings'
	refused '3s/valve_in_cycle=0/valve_in_cycle=1/' 'line 3: .*\(1 in a cycle\)'
	refused '2s/violations=0/violations=1/' 'line 2: my\\x20worker\\x0a .* 1 violation$'
}

a_line_that_cannot_be_read_fails()
{
	refused '2s/ violations.*//' 'line 2: expected violations=NUMBER'
	refused '2s/violations=0/violations=-1/' "found 'violations=-1'"
	refused '2s/violations=0/violations=18446744073709551616/' 'line 2: expected violations='
	refused '1{N;s/\n//}' "line 1: '1' follows the name"
	refused '1s/^/\x1b[2J/' "does not begin with 'extmem-ledger'"
	refused '1s/pid=/\x1b[2J/' "found '\\\\x1b\\[2J4211'"
	refused '1s/$/\x00/' 'NUL byte'
	assert_status 1 extmemctl ledger /dev/zero
	assert_match "$err" 'line 1: it is longer than 4.0 KiB'
}

a_newer_version_is_refused()
{
	refused '2s/ledger 1/ledger 2/' 'line 2: it has version 2, .* use a newer one'
}

tap_run version_1_is_read_whole a_file_saved_on_windows_is_the_same too_few_lines_fail \
	a_firing_or_a_violation_fails a_line_that_cannot_be_read_fails a_newer_version_is_refused
