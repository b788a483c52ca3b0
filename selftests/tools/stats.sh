#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# stats, top, metrics, doctor and the command line.

# doctor and metrics would take in any other heap on this machine. A guest has none.
[[ -n ${EXTMEM_GUEST-} || $$ == 1 ]] || exec unshare --map-root-user --pid --kill-child --mount-proc "$0"
. selftests/tools/common.sh

json() { jq -rc "$1" <<<"$out"; }

stats_add_up_by_process_heap_and_type()
{
	client 'size(3 << 20, "image") size(1 << 19, "image") size(1000, "text")'
	assert_status 0 extmemctl stats --json --pid "$pid"
	assert_eq "$(json .source)" "$SOURCE"
	assert_eq "$(json '.processes[] | [.pid, .comm, .bytes, .objects, .rss - .gap, .state]')" \
		"[$pid,\"lua5.4\",3671016,3,3671016,\"ok\"]"
	assert_eq "$(json '[.heaps[].name, (.types[] | .name, .bytes)]')" '["lua","image",3670016,"text",1000]'
	assert_eq "$(json '.domains[0].heaps')" 1
	assert_eq "$(json '.heaps[0] | has("fd")')" false

	assert_status 0 extmemctl stats -p "$pid"
	assert_match "$out" "^From the .*$SOURCE.*CHARGED +RSS +GAP .*FUTILE.*$pid +3.5 MiB .* ok +lua5.4$"
	assert_status 0 extmemctl stats -p "$pid" --by Types --sort objects
	assert_match "$out" $'3.5 MiB +2 +image\n.*1000 B +1 +text$'
}

stats_select_by_cgroup()
{
	local own

	client 'size(1)'
	assert_status 0 extmemctl stats --json --pid "$pid"
	own=$(json '.heaps[0].cgroup')
	assert_status 0 extmemctl stats --pid "$pid" --cgroup "/sys/fs/cgroup$own/"
	assert_status 1 extmemctl stats --pid "$pid" --cgroup "${own}x"
	assert_match "$err" 'no heap'
}

names_stay_text()
{
	local command

	client "size(5, $NASTY) io.open('/proc/self/comm', 'w'):write($NASTY):close()"
	for command in 'stats --by type' 'stats --json' metrics; do
		# shellcheck disable=SC2086
		assert_status 0 extmemctl $command --pid "$pid"
		assert_printable
	done
	"$promtool" check metrics <<<"$out"
	assert_status 0 extmemctl stats --json --pid "$pid"
	assert_eq "$(json '.types[0].name')" $'a"<b>\\\n\e[1m\xef\xbf\xbd&'
}

a_scribbled_page_is_named_and_left_out()
{
	local page

	client 'size(1)'
	page=$(find "/proc/$pid/fd" -lname '/memfd:extmem*')
	head -c 4096 /dev/zero | tr '\0' '\377' | dd of="$page" conv=notrunc status=none
	assert_status 1 extmemctl stats --pages --pid "$pid"
	assert_match "$err" "pid $pid: a heap's page is left out: it does not begin with the magic"
}

metrics_have_bounded_labels()
{
	local i

	for i in 1 2 3; do
		client "for i = 1, 40 do size(i, 'type $i.' .. i) end"
	done
	extmemctl metrics -o "$tmp/extmem.prom"
	"$promtool" check metrics <"$tmp/extmem.prom"
	assert_eq "$(grep -c '^extmem_type_bytes' "$tmp/extmem.prom")" 101
	grep -x 'extmem_charged_bytes{comm="lua5.4"} 2460' "$tmp/extmem.prom"
	assert_eq "$(awk '/^extmem_type_bytes/ { sum += $NF } END { print sum }' "$tmp/extmem.prom")" 2460
}

screen_has() { "${tmux[@]}" capture-pane -p | tee "$tmp/screen" | grep -qE "$1"; }

top_draws_in_a_terminal()
{
	local tmux=(tmux -S "$tmp/tmux" -f /dev/null)

	client "size(3 << 20, 'image') size(1, $NASTY)"
	"${tmux[@]}" new-session -d -x 80 -y 24 "extmemctl top -i 100ms -p $pid; echo \$? >$tmp/status"
	wait_for 20 screen_has "$pid +3.0 MiB +0 B .* lua5.4"
	screen_has '^\[[# ]{20}\] .* left'
	"${tmux[@]}" send-keys t
	wait_for 20 screen_has '1 +a"<b>\\\\x0a\\x1b\[1m'
	"${tmux[@]}" send-keys s q
	wait_for 20 test -s "$tmp/status"
	assert_eq "$(<"$tmp/status")" 0
	assert_status 3 extmemctl top
}

# put_in_page OFFSET BYTES: write to the page of the client, which is asleep.
put_in_page()
{
	printf %b "$2" | dd of="$(find "/proc/$pid/fd" -lname '/memfd:extmem*')" bs=1 seek="$1" \
		conv=notrunc status=none
}

# flag_is_shown BYTE KEY STATE METRIC WORDS
flag_is_shown()
{
	local tmux=(tmux -S "$tmp/tmux" -f /dev/null) flags_offset=44

	client 'size(1)'
	assert_status 0 extmemctl stats --json --pid "$pid"
	assert_eq "$(json "[.heaps[0].$2, .processes[0].$2]")" '[false,false]'
	put_in_page "$flags_offset" "$1"
	wait_for 20 eval "extmemctl stats --pid $pid | grep -c ' $3 '"
	assert_status 0 extmemctl stats --json --pid "$pid"
	assert_eq "$(json "[.heaps[0].$2, .processes[0].$2]")" '[true,true]'
	assert_status 0 extmemctl stats --pid "$pid" --by type
	assert_match "$out" $'\n'"pid $pid \\(lua5.4\\): $5"
	extmemctl metrics --pid "$pid" | grep -x "extmem_$4_processes{comm=\"lua5.4\"} 1"
	assert_match "$(extmemctl doctor)" "pid $pid \\(lua5.4\\) "

	"${tmux[@]}" new-session -d -x 80 -y 24 "extmemctl top -i 100ms -p $pid"
	wait_for 20 screen_has "^pid $pid \\(lua5.4\\): $5"
	"${tmux[@]}" send-keys q
}

every_counter_is_in_the_json_and_the_metrics()
{
	local counters counter

	counters=$(sed -nE 's/^X\((\w+),.*/\1/p' kmod/counters.h)
	client 'for _ = 1, 100 do extmem.set_size({}, 1 << 20) end'
	assert_status 0 extmemctl stats --json --pid "$pid"
	assert_eq "$(json '.heaps[0] | keys_unsorted[]' | grep -xF "$counters")" "$counters"
	assert_eq "$(json '.heaps[0] | [.collections > 0, .freed_bytes > 1e6, .violations]')" '[true,true,0]'
	extmemctl metrics --pid "$pid" >"$tmp/metrics"
	for counter in $counters; do
		grep "^extmem_${counter/%_ns/_seconds}{" "$tmp/metrics"
	done
	grep -x "extmem_freed_bytes{comm=\"lua5.4\"} $(json '.heaps[0].freed_bytes')" "$tmp/metrics"
}

doctor_says_what_to_do()
{
	assert_status 0 extmemctl doctor
	[[ $SOURCE == module ]] || assert_match "$out" $'note +the kernel module is not loaded[a-z, ]*\n +Run "modprobe'
	assert_match "$out" "ok +a new heap's mode is .*ok .* of room"
	assert_status 1 env EXTMEM_MODE=off extmemctl doctor
	assert_match "$out" "PROBLEM +a new heap's mode is \"off\""
	[[ $SOURCE == module ]] || assert_status 1 env EXTMEM_REQUIRE_MODULE=1 extmemctl doctor
	assert_status 1 env EXTMEM_BUDGET=lots extmemctl doctor
	assert_match "$out" 'PROBLEM +EXTMEM_BUDGET=lots'
}

doctor_tries_the_preload_and_lists_the_drivers()
{
	local doctor=(env -u LD_LIBRARY_PATH -u LD_PRELOAD "$tmp/bin/extmemctl" doctor)

	install -D -t "$tmp/bin" "$EXTMEM_BUILD/bin/extmemctl"
	install -D -t "$tmp/lib" "$EXTMEM_BUILD/lib/libextmem-preload.so"
	install -D /dev/null "$tmp/lib/extmem/python.so"
	assert_status 0 "${doctor[@]}"
	assert_match "$out" "ok +the preload is $tmp/lib/libextmem-preload.so.*note +there is no driver for Node"
	assert_match "$out" "ok +the driver for Python is $tmp/lib/extmem/python.so"

	echo damaged >"$tmp/lib/libextmem-preload.so"
	assert_status 1 "${doctor[@]}"
	assert_match "$out" 'PROBLEM +"extmemctl run" has no working preload: .*cannot be preloaded'
}

bad_usage_is_named()
{
	local words

	for words in frob 'stats --by frob' 'stats --sort frob' 'stats --pid frob' 'top -i frob' 'collect frob'; do
		# shellcheck disable=SC2086
		assert_status 2 extmemctl $words
		assert_match "$err" "'frob'"
	done
}

complete_words()
{
	COMP_WORDS=(extmemctl "$@") COMP_CWORD=$#
	_extmemctl extmemctl
	echo "${COMPREPLY[*]}"
}

help_completion_and_the_man_page_know_every_command()
{
	local command

	. libextmem/tools/completion.sh
	assert_eq "$(complete_words re)" 'record report'
	assert_eq "$(complete_words stats --j)" --json
	assert_eq "$(complete_words top --by d)" domain
	for command in $(complete_words ''); do
		assert_status 0 extmemctl "$command" --help
		grep -qE "^\.B[IR]? \"?$command" libextmem/tools/extmemctl.1
	done
}

it_adds_no_line_to_a_ledger()
{
	EXTMEM_LEDGER=$tmp/ledger extmemctl record -o /dev/null -- lua5.4 -l extmem -e ''
	assert_eq "$(wc -l <"$tmp/ledger")" 1
}

# Figures that vary from run to run are left out of the comparison.
the_manual_s_walk_through_finds_the_leak()
{
	local steady='s/^From the .*//; s/[-+]?[0-9.]+( (.iB|B|ms|s))?/N/g; s/ +/ /g; s/^ //'

	assert_status 0 selftests/tools/find-the-leak
	assert_match "$out" $'image\n.*reply\n.*_G.cache\\[\\*].image\t412\t82\n'
	diff -B <(sed -E "$steady" Documentation/find-the-leak.txt) <(sed -E "$steady" <<<"$out")
}

promtool=$EXTMEM_BUILD/selftests/tools/promtool
tap_case 'finalizers that await a turn are shown' flag_is_shown '\x04' awaits_turn waiting awaiting_turn \
	'its finalizers wait for the event loop to turn'
tap_case 'a denial is shown' flag_is_shown '\x08' limited limited limited 'the system denied it something'
tap_case 'a declined request is shown' flag_is_shown '\x10' declined declined declining 'its runtime declined'
tap_run stats_add_up_by_process_heap_and_type stats_select_by_cgroup names_stay_text \
	a_scribbled_page_is_named_and_left_out metrics_have_bounded_labels top_draws_in_a_terminal \
	every_counter_is_in_the_json_and_the_metrics doctor_tries_the_preload_and_lists_the_drivers \
	doctor_says_what_to_do bad_usage_is_named help_completion_and_the_man_page_know_every_command \
	it_adds_no_line_to_a_ledger the_manual_s_walk_through_finds_the_leak
