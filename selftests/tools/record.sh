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

# hog MIB [LUA]: the command of a program that holds that much, without extmem, while it runs LUA.
hog()
{
	echo "local held = {} for i = 1, $1 do held[i] = ('x'):rep(1 << 20) end ${2-}" >"$tmp/hog$1.lua"
	echo "lua5.4 $tmp/hog$1.lua"
}

# Lua that waits for as long as the file $tmp/stay exists.
stay() { echo "os.execute('while [ -e $tmp/stay ]; do sleep 0.05; done')"; }

# assert_mib JQ LEAST MOST, of the recording's lines as one array
assert_mib()
{
	local mib

	mib=$(jq -s "($1) / 1048576 | floor" "$tmp/r.jsonl")
	((mib >= $2 && mib <= $3)) || fail "$1 is $mib MiB, and not from $2 to $3"
}

sampled_mib() { jq -se "[.[].rss] | max >= $1 * 1048576" "$tmp/r.jsonl" >/dev/null 2>&1; }

processes_without_heaps_are_summed_even_as_orphans()
{
	touch "$tmp/stay"
	extmemctl record -o "$tmp/r.jsonl" -i 20ms -- sh -c "(setsid $(hog 40 "$(stay)") &); $(hog 60 "$(stay)")" &
	wait_for 20 sampled_mib 100
	rm "$tmp/stay"
	wait $!
	assert_mib 'last.peak_rss' 100 130
	assert_eq "$(jq -s '[.[].heaps] | max' "$tmp/r.jsonl")" 0
}

a_child_that_lives_between_two_samples_gives_its_peak()
{
	extmemctl record -o "$tmp/r.jsonl" -i 1h -- sh -c "
		until grep -q '\"event' $tmp/r.jsonl; do sleep 0.02; done; $(hog 80); true"
	assert_mib '[.[].rss] | max' 0 10
	assert_mib 'last.peak_rss' 80 90
	assert_status 0 extmemctl report -o - "$tmp/r.jsonl"
	assert_match "$out" 'peak RSS<td>8[0-9].[0-9] MiB'
}

a_small_command_is_not_given_the_recorder_s_memory()
{
	extmemctl record -o "$tmp/r.jsonl" -- true
	assert_mib 'last.peak_rss' 0 2
	jq -se 'last.peak_rss > 0' "$tmp/r.jsonl"
}

an_orphan_that_outlives_the_command_is_counted_and_named()
{
	touch "$tmp/stay"
	extmemctl record -o "$tmp/r.jsonl" -i 1h -- sh -c "
		$(hog 50 "held = nil collectgarbage() io.open('$tmp/ready', 'w'):close() $(stay)") &
		until [ -e $tmp/ready ]; do sleep 0.02; done"
	rm "$tmp/stay"
	assert_mib 'last.peak_rss' 50 60
	assert_status 0 extmemctl report -o - "$tmp/r.jsonl"
	assert_match "$out" 'left [1-3] process(es)? running'
}

a_run_without_extmem_is_compared_with_one_that_has_it()
{
	extmemctl record -o "$tmp/plain.jsonl" -- sh -c "$(hog 100)"
	extmemctl record -o "$tmp/r.jsonl" -i 20ms -- sh -c "$(hog 20 "local extmem = require 'extmem'
		extmem.set_size(held, 20 << 20, 'text')
		repeat extmem.sleep(0.02) until io.open('$tmp/r.jsonl'):read('a'):find('\"text\"')")"
	assert_status 0 extmemctl report -o - "$tmp/plain.jsonl" "$tmp/r.jsonl"
	assert_match "$out" $'peak RSS<td>10[0-9] MiB<td>2[0-9].[0-9] MiB<td>-7[0-9]%\n.*exit status<td>0<td>0\n'
	assert_match "$out" $'peak charged<td>-<td>20.0 MiB\n.*peak of text<td>-<td>20.0 MiB\n'
}

# Such a recording has the RSS of processes with a heap, and of no others.
an_older_recording_is_compared_only_in_what_it_has()
{
	extmemctl record -o "$tmp/r.jsonl" -- true
	assert_status 0 extmemctl report -o - "$stored" "$tmp/r.jsonl"
	assert_match "$out" $'peak RSS<td>250 MiB<td>[0-9.]+ .iB\n.*RSS is not compared'
	head -n2 "$stored" >"$tmp/no-heap.jsonl"
	assert_status 0 extmemctl report -o - "$stored" "$tmp/no-heap.jsonl"
	assert_match "$out" $'peak RSS<td>250 MiB<td>-\n'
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
	assert_match "$err" 'pid [0-9]+ \(sh\) was killed: SIGKILL \(the kernel counted no OOM kill'
	assert_status 143 extmemctl record -o "$tmp/r.jsonl" -- sh -c "kill \$PPID; exec sleep 60"
	assert_status 0 extmemctl record -o "$tmp/r.jsonl" --duration 50ms
	assert_status 3 extmemctl record -o "$tmp/r.jsonl" -- no-such-program
	grep '"end"' "$tmp/r.jsonl"
	echo '#!/no/such/interpreter' | install /dev/stdin "$tmp/script"
	assert_status 3 extmemctl record -o "$tmp/r.jsonl" -- "$tmp/script"
	assert_match "$err" 'cannot run .*script: No such file'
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

# Its descriptors are read only when its maps show a new page.
new_heaps_are_found_among_many_descriptors()
{
	cp "$EXTMEM_BUILD/lua/5.4/extmem.so" "$tmp/copy.so"
	echo "local files = {} for i = 1, 900 do files[i] = assert(io.open('/dev/null')) end
		local function read() os.execute('sleep 0.02') local f <close> = io.open('$tmp/r.jsonl') return f:read('a') end
		local function await(text) repeat until read():find(text) end
		for _ = 1, 2 do local length = #read() repeat until #read() > length end
		require('extmem').set_size(files, 1, 'first')
		await('first')
		first, debug.getregistry()['extmem.state'] = debug.getregistry()['extmem.state']
		package.loadlib('$tmp/copy.so', 'luaopen_extmem')().set_size(_G, 2, 'second')
		await('\"heaps\":2.*second')" >"$tmp/app.lua"
	extmemctl record -o "$tmp/r.jsonl" -i 20ms -- timeout 60 lua5.4 "$tmp/app.lua"
}

an_orphan_s_sigkill_is_recorded()
{
	assert_status 0 extmemctl record -o "$tmp/r.jsonl" -- sh -c "
		(sleep 60 & echo \$! >$tmp/pid); kill -KILL \$(cat $tmp/pid)
		until grep -q '\"event\":\"kill' $tmp/r.jsonl; do sleep 0.02; done"
	assert_eq "$(jq -c 'select(.event == "kill") | [.pid, .cause]' "$tmp/r.jsonl")" "[$(<"$tmp/pid"),\"SIGKILL\"]"
}

# churn SAMPLES: a recording in which every sample brings a new type, a kill and a process.
churn()
{
	head -n1 "$stored"
	awk -v samples="$1" 'BEGIN {
		for (i = 1; i <= samples; i++) {
			spike = i == 777
			printf "{\"event\":\"sample\",\"ms\":%d,\"bytes\":%d,\"rss\":%d,", 100 * i, i, spike ? 5e8 : i
			printf "\"ceiling\":0,\"limit\":0,\"collections\":%d,\"figure%d\":1,", i, i
			printf "\"types\":{\"type%d\":%d}}\n", i, spike ? 3e8 : i
			printf "{\"event\":\"kill\",\"ms\":%d,\"pid\":%d,\"comm\":\"a\",\"cause\":\"b\"}\n", 100 * i, i
			printf "{\"event\":\"held\",\"ms\":%d,\"pid\":%d,\"stacks\":", 100 * i, i
			printf "[{\"bytes\":%d,\"library\":\"lib%d\",\"frames\":[]}]}\n", spike ? 2e8 : i, i
		}
	}'
}

# report_kib SAMPLES: the peak RSS of a report that reads them from a pipe.
report_kib()
{
	churn "$1" | extmemctl record -o "$tmp/cost.jsonl" -- extmemctl report -o "$tmp/r.html" -
	jq -s 'last.peak_rss / 1024' "$tmp/cost.jsonl"
}

a_longer_recording_needs_no_more_memory_and_keeps_its_peaks()
{
	local short long

	short=$(report_kib 10000)
	long=$(report_kib 50000)
	((long < short + 1024)) || fail "$short KiB became $long KiB"
	out=$(<"$tmp/r.html")
	assert_match "$out" $'kills<td>50000\n.*peak RSS<td>477 MiB\n.*collections<td>50000\n'
	assert_match "$out" $'peak of type777<td>286 MiB\n<tr><td>peak of type50000<td>48.8 KiB\n'
	assert_match "$out" 'leaves out 49000 later kills.*Smaller processes are left out.*lib777<td>191 MiB'
}

a_peak_that_was_dropped_is_not_guessed()
{
	churn 9000 >"$tmp/many.jsonl"
	sed 's/"image"/"type1"/' "$stored" >"$tmp/few.jsonl"
	assert_status 0 extmemctl report -o - "$tmp/few.jsonl" "$tmp/many.jsonl"
	assert_match "$out" $'peak of type777<td>0 B<td>286 MiB\n<tr><td>peak of type1<td>200 MiB<td>-\n'
}

# The x, y and width of the box that has this title.
box() { grep -F "<title>$1" <<<"$out" | sed -E "s/.*<rect x='([0-9.]+)' y='([0-9]+)' width='([0-9.]+)'.*/\1 \2 \3/"; }

what_was_held_is_drawn()
{
	assert_status 0 extmemctl report -o - selftests/tools/data/recording-held.jsonl
	assert_printable
	[[ ! $out =~ (<script|libgone) ]]
	assert_eq "$(box 'pid 42 (python3) at 1.0 s: 85.0 MiB, 85.0%')" '0.0 0 816.0'
	assert_eq "$(box 'libxml2.so.2: 75.0 MiB')" '0.0 18 720.0'
	assert_eq "$(box 'app.py:12: 75.0 MiB')" '0.0 36 720.0'
	assert_eq "$(box 'xmlParseDocument: 75.0 MiB')" '0.0 54 720.0'
	assert_eq "$(box 'xmlStrdup: 25.0 MiB')" '480.0 72 240.0'
	assert_eq "$(box 'xmlNewNode: 50.0 MiB')" '0.0 90 480.0'
	assert_eq "$(box 'deflateInit2_: 10.0 MiB')" '720.0 36 96.0'
	assert_match "$out" $'</i>libxml2.so.2<td>75.0 MiB<td>75%\n.*</i>libz.so.1<td>20.0 MiB<td>20%\n'
}

a_flame_graph_has_a_bounded_size_and_an_exact_table()
{
	{
		head -n1 "$stored"
		jq -nc '{event: "held", ms: 1, pid: 1, stacks: [range(500) as $i |
			{bytes: 1048576, library: "lib\($i % 2)", frames: [range(100) | "f\($i).\(.)"]}]}'
	} >"$tmp/r.jsonl"
	assert_status 0 extmemctl report -o - "$tmp/r.jsonl"
	(($(grep -c '<rect' <<<"$out") <= 2000))
	assert_match "$out" '</i>lib0<td>250 MiB<td>50%'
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
tap_case 'a wrong stack' damaged '2a{"event":"held","ms":0,"pid":1,"stacks":[{}]}' "line 3: a stack's"
tap_case 'a later version' damaged '1s/:1,/:2,/' 'line 1: its version'
tap_case 'another kind of file' damaged 1d 'line 1: it is not the header'
tap_case 'an empty file' damaged d 'it is empty'
tap_run a_command_and_its_descendants_are_recorded_and_nobody_else \
	processes_without_heaps_are_summed_even_as_orphans a_child_that_lives_between_two_samples_gives_its_peak \
	a_small_command_is_not_given_the_recorder_s_memory an_orphan_that_outlives_the_command_is_counted_and_named \
	a_run_without_extmem_is_compared_with_one_that_has_it an_older_recording_is_compared_only_in_what_it_has \
	a_signal_ends_a_recording_or_reaches_its_command a_stored_recording_opens_whole as_people_save_it \
	one_that_was_cut_short_opens two_are_compared new_heaps_are_found_among_many_descriptors \
	an_orphan_s_sigkill_is_recorded a_longer_recording_needs_no_more_memory_and_keeps_its_peaks \
	a_peak_that_was_dropped_is_not_guessed what_was_held_is_drawn \
	a_flame_graph_has_a_bounded_size_and_an_exact_table
