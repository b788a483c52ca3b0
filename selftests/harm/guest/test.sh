#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# What needs a real cgroup: systemd's PSI file, and a limit.

# shellcheck source=selftests/load/rows.sh
. selftests/load/rows.sh

export PYTHONDONTWRITEBYTECODE=1
CGROUP=/sys/fs/cgroup/pressed
TRIGGER='some 50000 1000000'
WATCHERS=(c python node)

# The watchers stay outside the cgroup, so that nothing but its PSI file can make them collect.
start_watchers()
{
	local -x MEMORY_PRESSURE_WATCH=$CGROUP/memory.pressure MEMORY_PRESSURE_WRITE

	MEMORY_PRESSURE_WRITE=$(printf '%s\0' "$TRIGGER" | base64)
	"$EXTMEM_BUILD/selftests/harm/watcher" >"$tmp/c" &
	/usr/bin/python3 -Suc 'import extmem, time
extmem.pressure_callbacks.append(lambda reason, level: print(reason))
print("ready")
time.sleep(600)' >"$tmp/python" &
	node -e 'require("extmem").on("pressure", ({ reason }) => console.log(reason));
		setTimeout(() => {}, 600e3);
		console.log("ready")' >"$tmp/node" &
}

all_said()
{
	local name

	for name in "${WATCHERS[@]}"; do
		grep -qx "$1" "$tmp/$name" || return
	done
}

only_real_pressure_brings_a_collection()
{
	local name

	mkdir "$CGROUP"
	trap 'kill -KILL $(jobs -p); wait 2>/dev/null; rmdir $CGROUP' EXIT
	start_watchers
	wait_for 120 all_said ready

	# The kernel wakes everyone who polls the file whenever a trigger on it is closed.
	for _ in {1..10}; do
		printf '%s\0' "$TRIGGER" >"$CGROUP"/memory.pressure
		sleep 0.1
	done
	for name in "${WATCHERS[@]}"; do
		assert_eq "$name: $(<"$tmp/$name")" "$name: ready"
	done

	echo 8M >"$CGROUP"/memory.high
	(echo "$BASHPID" >"$CGROUP"/cgroup.procs && exec dd if=/dev/zero of=/dev/null bs=64M) &
	wait_for 60 all_said systemd
}

stopped="exec /usr/bin/python3 -S -m extmem selftests/harm/guest/stopped.py"
sleeper=("${LIMIT[@]}" --idle --exec "$stopped idle 120" "${NEIGHBOUR[@]}" --rate 50M)

check 'only real pressure brings a collection' only_real_pressure_brings_a_collection
check 'a sleeper with gc disabled: control' is_killed none "${sleeper[@]}"
check 'a sleeper with gc disabled: module' survives module "${sleeper[@]}"
row 'a busy program with gc disabled' --limit 128M --exec "$stopped busy 256"
tap_done
