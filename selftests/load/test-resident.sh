#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Memory that reports do not show in time: unreported, in large objects, or in swap.

# shellcheck source=selftests/load/rows.sh
. "$(dirname "$0")/rows.sh"

# load_module NAME: from the guest's kernel, after those that it needs.
load_module()
{
	local file needed

	file=$(find "$("$here/../vm/cache" "$EXTMEM_GUEST")/modules/" -name "${1//[-_]/[-_]}.ko*")
	[[ $file && ! -d /sys/module/${1//-/_} ]] || return 0
	for needed in $(modinfo -F depends "$file" | tr , ' '); do
		load_module "$needed"
	done
	insmod "$file"
}

# with_swap SWAPPINESS COMMAND...
with_swap()
{
	swappiness=$(</proc/sys/vm/swappiness)
	trap 'swapoff /dev/zram0; echo 1 >/sys/block/zram0/reset; echo "$swappiness" >/proc/sys/vm/swappiness' EXIT
	echo "$1" >/proc/sys/vm/swappiness
	load_module lzo-rle
	load_module zram
	echo 1G >/sys/block/zram0/disksize
	mkswap -q /dev/zram0
	swapon /dev/zram0
	"${@:2}"
}

# swapping POLICY: its live set is over the limit.
swapping()
{
	local fixed

	survives fixed --headroom 16M "${SWAPPING[@]}"
	fixed=$(collections_per_gib)
	survives "$1" "${SWAPPING[@]}"
	(($(collections_per_gib) <= 3 * fixed)) ||
		fail "$(collections_per_gib) collections per GiB, and $fixed with a fixed 16 MiB"
}

swapping_is_not_held()
{
	assert_status 0 extmemctl record -o "$tmp/run.jsonl" -- extmem-load --timeout 120s "${SWAPPING[@]}"
	assert_eq "$(jq -s 'map(.episodes) | max' "$tmp/run.jsonl")" 0
}

# boulders WORKERS SIZE LIMIT POLICY...
boulders()
{
	local shape=(--workers "$1" --size "$2M" --limit "$3M" --total "$((8 * $2 + 64))M") policy

	check "boulders, $1 x $2 MiB: control" is_killed none "${shape[@]}"
	for policy in "${@:4}"; do
		check "boulders, $1 x $2 MiB: $policy" survives "$policy" "${shape[@]}"
		check "boulders, $1 x $2 MiB, reserved: $policy" survives "$policy" "${shape[@]}" --reserve
	done
}

check 'silent: control' is_killed none "${HERD[@]}" --report 10
check 'silent, 10%: alone' survives alone "${HERD[@]}" --report 10
for percent in 10 1 0; do
	check "silent, $percent%: module" survives module "${HERD[@]}" --report $percent
done

boulders 2 80 384 module
boulders 4 40 512 alone module
boulders 8 8 256 alone module

# A hold cannot help where the only collector is the one who allocates.
LONER=("${LIMIT[@]}" --size 24M --cost 100ms --total 720M)
check 'loner: control' is_killed none "${LONER[@]}"
for percent in 100 0; do
	check "loner, $percent%: module" survives module "${LONER[@]}" --report $percent
	check "loner, $percent%, MAP_POPULATE: module" survives module "${LONER[@]}" --report $percent --populate
done

check 'swapping: control, no swap' is_killed module "${SWAPPING[@]}"
check 'swapping: alone' with_swap 60 swapping alone
check 'swapping: module' with_swap 60 swapping module
check 'swapping: nobody is held' with_swap 60 swapping_is_not_held

# The kernel kills in such a cgroup, though it has swap left.
UNSWAPPED=("${AMBUSH[@]}" --swap --cost 400ms "${RAID[@]}" --workers 32 --live 5740K)
check 'swappiness 0: control' with_swap 0 is_killed none "${UNSWAPPED[@]}"
check 'swappiness 0: module' with_swap 0 survives module "${UNSWAPPED[@]}"
tap_done
