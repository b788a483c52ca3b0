#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# What extmemctl can do only with the module.
. selftests/tools/common.sh

collect_reports_what_came_back()
{
	client 'size(1 << 20) size(2 << 20) kept[2] = nil'
	assert_status 0 extmemctl collect "$pid"
	assert_match "$out" '^heap [0-9]+ \(lua\): 2.0 MiB freed in .*; 3.0 MiB -> 1.0 MiB charged; RSS '
	assert_status 3 setpriv --reuid 65534 extmemctl collect "$pid"
	assert_match "$err" 'only those who may signal'
	assert_status 3 extmemctl collect 1
	assert_match "$err" 'no registered heap'
}

is_stalled() { extmemctl stats --pid "$pid" | grep -q stalled; }

a_stopped_process_gives_no_answer_and_shows_as_stalled()
{
	client 'size(1)'
	kill -STOP "$pid"
	assert_status 1 extmemctl collect --timeout 100ms "$pid"
	assert_match "$out" 'no answer'
	wait_for 20 is_stalled
	assert_status 1 extmemctl doctor
	assert_match "$out" "PROBLEM +pid $pid \(lua5.4\) has a heap that does not answer"
}

an_oom_kill_is_recorded_and_explained_afterwards()
{
	echo "local extmem, frame, kept = require 'extmem', require 'frame', {}
		repeat extmem.sleep(0.02) until io.open('$tmp/r.jsonl'):read('a'):find('\"heaps\":1')
		while true do kept[#kept + 1] = extmem.set_size(frame.new(), frame.SIZE, 'leaked') end" >"$tmp/app.lua"
	assert_status 1 extmemctl record -o "$tmp/r.jsonl" -- extmem-load --limit 64M --exec "exec lua5.4 $tmp/app.lua"
	assert_eq "$(jq -c 'select(.event == "kill") | [.comm, .cause]' "$tmp/r.jsonl")" '["lua5.4","out of memory"]'
	assert_status 0 extmemctl ended
	assert_match "$out" 'lua5.4 +OOM-killed +[56][0-9].[0-9] MiB .* 64.0 MiB .* leaked'
	assert_status 3 setpriv --reuid 65534 extmemctl ended
	assert_match "$err" "only the host's root"
}

two_adapters_in_one_process_share_the_library_and_add_up()
{
	cp "$EXTMEM_BUILD/lua/5.4/extmem.so" "$tmp/copy.so"
	# The second copy must not find the first one's state.
	client "size(1000) first, debug.getregistry()['extmem.state'] = debug.getregistry()['extmem.state']
		package.loadlib('$tmp/copy.so', 'luaopen_extmem')().set_size(kept, 234)"
	assert_eq "$(grep -c 'r-xp.*/\(extmem\|copy\).so' "/proc/$pid/maps")" 2
	assert_eq "$(grep -c 'r-xp.*/libextmem.so' "/proc/$pid/maps")" 1
	assert_eq "$(awk -v pid="$pid" '$1 == pid { print $4, $5 }' /proc/extmem/processes)" '2 1234'
}

top_shows() { tmux -S "$tmp/tmux" capture-pane -p | grep -qE "$1"; }

holds_are_shown_by_every_view()
{
	local recorder

	extmemctl record -o "$tmp/r.jsonl" -- extmem-load --limit 128M --idle --garbage 80M --cost 400ms \
		--then --bystander --idle --workers 16 --live 5M \
		--then --bystander --exec "touch $tmp/raided; until [ -e $tmp/seen ]; do sleep 0.2; done" >/dev/null &
	recorder=$!
	trap 'touch "$tmp/seen"; tmux -S "$tmp/tmux" kill-server; wait' EXIT
	wait_for 60 test -e "$tmp/raided"
	tmux -S "$tmp/tmux" -f /dev/null new-session -d -x 120 -y 24 'extmemctl top -i 100ms'
	wait_for 20 top_shows 'cgroup /extmem-load.* ran out of room: holds 1, time held .*, kills averted 1'
	assert_status 0 extmemctl stats --by domain
	assert_match "$out" 'HOLDS +HELD +SAVED.* 1 +[0-9.]+ m?s +1 +/extmem-load'
	assert_status 0 extmemctl metrics
	assert_match "$out" 'extmem_domain_held_seconds\{domain="/extmem-load[.0-9]*"\} [0-9]+\.0*[1-9]'
	assert_match "$out" 'extmem_domain_kills_averted\{domain="/extmem-load[.0-9]*"\} 1'
	touch "$tmp/seen"
	wait "$recorder"
	assert_eq "$(jq -sc 'map(select(.event == "sample")) | last | [.episodes, .kills_averted, .held_ns > 0]' \
		"$tmp/r.jsonl")" '[1,1,true]'
	assert_status 0 extmemctl report -o - "$tmp/r.jsonl"
	assert_match "$out" $'kills averted<td>1\n'
}

tap_run holds_are_shown_by_every_view two_adapters_in_one_process_share_the_library_and_add_up \
	collect_reports_what_came_back a_stopped_process_gives_no_answer_and_shows_as_stalled \
	an_oom_kill_is_recorded_and_explained_afterwards
