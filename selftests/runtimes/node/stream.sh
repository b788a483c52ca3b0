#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
. selftests/runtimes/common.sh

programs=selftests/runtimes/node/programs
stream=(node "$programs/stream.js")
watched=(node -r extmem/watch "$programs/stream.js")

lent_frames_peak_near_those_charged_by_hand()
{
	local shape=(--hz 1000 --frames 1500)

	excess -le 64 "${stream[@]}" "${shape[@]}" --mode owned
	assert_match "$out" '"excess":([0-9]+)'
	excess -le $((BASH_REMATCH[1] * 11 / 10 + 4)) "${stream[@]}" "${shape[@]}" --mode lent
}

watch_mode_changes_nothing_else()
{
	echo 'console.log(require.main === module, process.argv.slice(2)); process.exitCode = 7' >"$tmp/app.js"
	assert_status 7 node -r extmem/watch "$tmp/app.js" one 'two words'
	assert_eq "$out" "true [ 'one', 'two words' ]"
	assert_status 143 node -r extmem/watch -e 'process.kill(process.pid); setTimeout(() => {}, 20000)'
}

charged_bytes_count_once_in_watch_mode()
{
	excess -ge 190 "${watched[@]}" --mode extmem --held 1000 --frames 1000
	assert_match "$out" '"\(unreported\)":\{"bytes":([0-9]+)'
	((BASH_REMATCH[1] < 16 << 20))
}

tap_case 'control' excess -ge 300 "${stream[@]}" --mode uncharged
for mode in extmem late setSize; do
	tap_case "small heap, $mode" excess -lt 20 "${stream[@]}" --mode $mode
done
tap_case 'small heap, 60 Hz' excess -lt 20 "${stream[@]}" --hz 60 --frames 300
tap_case 'big heap' excess -lt 20 "${stream[@]}" --big
tap_case 'never yielding' excess -lt 20 "${stream[@]}" --sync
tap_case 'held, small heap' excess -lt 60 "${stream[@]}" --held 60
tap_case 'held, big heap' excess -lt 60 "${stream[@]}" --held 60 --big
tap_case 'pool: control' excess -ge 1000 node $programs/pool.js 400
tap_case 'pool' excess -lt 200 node $programs/pool.js 2000 charged
tap_case 'watch' excess -lt 200 "${watched[@]}" --mode uncharged
tap_case 'watch: 1 GiB is needed' needs_a_gibibyte "${watched[@]}" --mode keep --frames 5120
tap_case 'watch: idle' is_not_woken node -r extmem/watch \
	-e 'console.log(); process.stdin.once("data", () => process.exit())'
tap_run lent_frames_peak_near_those_charged_by_hand watch_mode_changes_nothing_else \
	charged_bytes_count_once_in_watch_mode
