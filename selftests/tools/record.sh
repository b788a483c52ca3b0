#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# record and report.
. selftests/tools/common.sh

stored=selftests/tools/data/recording-v1.jsonl

a_command_and_its_descendants_are_recorded_and_nobody_else()
{
	client 'size(7, "bystander")'
	echo "local extmem = require 'extmem'
		local kept = extmem.set_size({}, 5000, $NASTY)
		for _ = 1, 100 do extmem.set_size({}, 1 << 20, 'frame') end
		repeat extmem.sleep(0.02) until io.open('$tmp/r.jsonl'):read('a'):find('\"collections\":%d%d')" >"$tmp/app.lua"
	assert_status 7 extmemctl record -o "$tmp/r.jsonl" -i 20ms -- sh -c "lua5.4 $tmp/app.lua; exit 7"
	assert_eq "$(jq -sc '[first.version, last.event, last.status]' "$tmp/r.jsonl")" '[1,"end",7]'
	assert_eq "$(jq -s '[.[].types // {} | keys[]] | unique | length' "$tmp/r.jsonl")" 2

	assert_status 0 extmemctl report "$tmp/r.jsonl"
	out=$(<"$tmp/r.html")
	assert_printable
	assert_match "$out" 'peak of a&quot;&lt;b&gt;\\\\x0a\\x1b\[1m.&amp;<td>4.9 KiB'
	[[ ! $out =~ (<script|src=|href=|url\() ]]
}

a_signal_ends_a_recording_or_reaches_its_command()
{
	extmemctl record -o "$tmp/r.jsonl" &
	wait_for 20 grep -qs sample "$tmp/r.jsonl"
	kill $!
	wait $!
	assert_eq "$(jq -s last.event "$tmp/r.jsonl")" '"end"'

	assert_status 137 extmemctl record -o "$tmp/r.jsonl" -- sh -c 'kill -KILL $$'
	grep '"cause":"SIGKILL"' "$tmp/r.jsonl"
	assert_status 143 extmemctl record -o "$tmp/r.jsonl" -- sh -c "kill \$PPID; exec sleep 60"
	assert_status 0 extmemctl record -o "$tmp/r.jsonl" --duration 50ms
	assert_status 3 extmemctl record -o "$tmp/r.jsonl" -- no-such-program
	grep '"end"' "$tmp/r.jsonl"
}

a_stored_recording_opens_whole()
{
	assert_status 0 extmemctl report -o - "$stored"
	assert_match "$out" 'At 0.3 s, pid 42 \(lua5.4\) was killed: out of memory'
	assert_match "$out" $'kills<td>1\n.*peak RSS<td>250 MiB\n.*collections<td>3\n.*peak of image<td>200 MiB'
}

as_people_save_it()
{
	local clean

	clean=$(extmemctl report -o - - <"$stored")
	assert_eq "$({ printf '\xef\xbb\xbf'; sed 's/$/\r\n/' "$stored"; } | extmemctl report -o - -)" "$clean"
}

one_that_was_cut_short_opens()
{
	local length

	for ((length = $(head -n1 "$stored" | wc -c); length < $(head -n -1 "$stored" | wc -c); length += 37)); do
		head -c "$length" "$stored" >"$tmp/cut"
		assert_status 0 extmemctl report -o - "$tmp/cut"
		assert_match "$out" 'cut short'
	done
}

two_are_compared()
{
	sed 's/"rss":262144000/"rss":131072000/; /kill/d' "$stored" >"$tmp/after.jsonl"
	assert_status 0 extmemctl report -o - "$stored" "$tmp/after.jsonl"
	assert_match "$out" $'kills<td>1<td>0<td>-100%\n<tr><td>peak RSS<td>250 MiB<td>125 MiB<td>-50%'
}

# damaged SED_SCRIPT MESSAGE
damaged()
{
	sed "$1" "$stored" >"$tmp/r.jsonl"
	assert_status 3 extmemctl report "$tmp/r.jsonl"
	assert_match "$err" "r.jsonl: $2"
	test ! -e "$tmp/r.html"
}

tap_case 'a broken line' damaged '2s/.$//' 'line 2: it is not JSON'
tap_case 'a wrong figure' damaged '3s/"rss":/&-/' 'line 3: a figure'
tap_case 'a later version' damaged '1s/:1,/:2,/' 'line 1: its version'
tap_case 'another kind of file' damaged 1d 'line 1: it is not the header'
tap_case 'an empty file' damaged d 'it is empty'
tap_run a_command_and_its_descendants_are_recorded_and_nobody_else \
	a_signal_ends_a_recording_or_reaches_its_command a_stored_recording_opens_whole as_people_save_it \
	one_that_was_cut_short_opens two_are_compared
