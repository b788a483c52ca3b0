#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# top beside unmodified programs. It takes as long as the rule needs to watch them.
. selftests/tools/common.sh

tmux=(tmux -S "$tap_dir/tmux" -f /dev/null)

screen_has() { "${tmux[@]}" capture-pane -p | grep -E "$1"; }

# program STATEMENT: runs it for each block of 256 KiB, 80 times a second. Sets $pid.
program()
{
	extmemctl run -- /usr/bin/python3 -c "import time
kept, start = [], time.monotonic()
for count in range(80 * 60):
    cycle = [b'x' * (256 << 10)]
    cycle.append(cycle)
    $1
    time.sleep(max(start + count / 80 - time.monotonic(), 0))" &
	pid=$!
	clients+=("$pid")
	trap 'kill -KILL "${clients[@]}"; "${tmux[@]}" kill-server; wait' EXIT
}

a_leak_is_marked_and_garbage_is_not()
{
	local leak garbage

	program 'kept.append(cycle)' && leak=$pid
	program pass && garbage=$pid
	"${tmux[@]}" new-session -d -x 120 -y 100 'extmemctl top -i 500ms'
	wait_for 50 screen_has "^ *$leak .* leaking +python3"
	screen_has "^pid $leak \\(python3\\): leaking [0-9.]+ MiB/s; about [0-9.]+ [a-z]+ until (its limit|the host)"
	screen_has "^ *$garbage .* ok +python3"
}

tap_run a_leak_is_marked_and_garbage_is_not
