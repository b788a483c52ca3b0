#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Room that something other than a busy heap takes, or only seems to take.

# shellcheck source=selftests/load/rows.sh
. "$(dirname "$0")/rows.sh"

HUGE_PAGES=/proc/sys/vm/nr_hugepages

undisturbed()
{
	survives module "${LIMIT[@]}" --idle --garbage 120M "${NEIGHBOUR[@]}" --live 40M --rate 50M
	assert_eq "$(figure wakeups)" 0
}

# reclaimable POLICY KIND
reclaimable()
{
	local empty

	survives "$1" "${HERD[@]}"
	empty=$(collections_per_gib)
	survives "$1" --exec "$here/workers/fill $2" --then "${HERD[@]}"
	((2 * $(collections_per_gib) <= 3 * empty)) ||
		fail "$(collections_per_gib) collections per GiB, and $empty in an empty cgroup"
}

# beside_tmpfs COMMAND...
beside_tmpfs()
{
	trap 'rm -f /dev/shm/extmem-load' EXIT
	"$@" --exec "$here/workers/fill tmpfs /dev/shm/extmem-load" --then "${HERD[@]}"
}

# Huge pages take the rest of the guest's memory without the time to touch it.
on_small_host()
{
	local spare

	trap 'echo 0 >$HUGE_PAGES' EXIT
	for _ in 1 2 3; do
		spare=$(awk '$1 == "MemAvailable:" { print int($2 / 2048) - 192 }' /proc/meminfo)
		echo $(($(<"$HUGE_PAGES") + spare)) >"$HUGE_PAGES"
	done
	((spare < 32)) || fail "cannot set the guest's memory aside"
	"$@" --workers 8 --cost 100ms --total 192M
}

for held in garbage freed; do
	sleeper=("${LIMIT[@]}" --idle "--$held" 120M "${NEIGHBOUR[@]}")
	row "sleeper, $held, 200 MiB/s" "${sleeper[@]}" --rate 200M
	with_extmem "sleeper, $held, 50 MiB/s" "${sleeper[@]}" --rate 50M
done
check 'sleeper: no wake-up while there is room' undisturbed

check 'tmpfs: control, a headroom that suits an empty cgroup' beside_tmpfs is_killed fixed --headroom 24M
check 'host: control' on_small_host is_killed none
for policy in "${POLICIES[@]}"; do
	check "page cache: $policy" reclaimable "$policy" cache
	check "dentries: $policy" reclaimable "$policy" dentries
	check "tmpfs: $policy" beside_tmpfs survives "$policy"
	check "host: $policy" on_small_host survives "$policy"
done
tap_done
