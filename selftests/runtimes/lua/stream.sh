#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
. selftests/runtimes/common.sh

stream=selftests/runtimes/lua/stream.lua

no_more_than_the_step()
{
	excess -ge 0 lua5.4 "$stream" step big "$1"
	assert_match "$out" '"excess": ([0-9]+)'
	excess -le "${BASH_REMATCH[1]}" lua5.4 "$stream" set_size big "$1"
}

watch_mode_changes_nothing_else()
{
	echo 'print(arg[0], ...) os.exit(7)' >"$tmp/app.lua"
	assert_status 7 lua5.4 -l extmem.watch "$tmp/app.lua" one 'two words'
	assert_eq "$out" "$tmp/app.lua"$'\tone\ttwo words'
}

tap_case 'control, small heap' excess -ge 200 lua5.4 $stream uncharged incremental
for mode in incremental generational; do
	tap_case "small heap, $mode" excess -le 32 lua5.4 $stream set_size $mode
done
if [[ -z ${EXTMEM_GUEST-} ]]; then
	tap_case 'control, big heap' excess -ge 1000 lua5.4 $stream uncharged big
	tap_case 'big heap, incremental' no_more_than_the_step incremental
	tap_case 'big heap, generational' no_more_than_the_step generational
	tap_case 'LuaJIT: control' excess -ge 100 luajit $stream uncharged
	tap_case 'LuaJIT' excess -le 32 luajit $stream set_size
	tap_case 'watch, big heap' excess -lt 200 lua5.4 -l extmem.watch $stream uncharged big
	tap_case 'watch: 1 GiB is needed' needs_a_gibibyte lua5.4 -l extmem.watch $stream keep
	tap_case 'watch: 1 GiB is needed, incremental' \
		needs_a_gibibyte lua5.4 -l extmem.watch $stream keep incremental
fi
tap_case 'watch' excess -lt 200 lua5.4 -l extmem.watch $stream uncharged
tap_case 'watch: idle' is_not_woken lua5.4 -l extmem.watch -e 'print() io.flush() io.read()'
tap_run watch_mode_changes_nothing_else
