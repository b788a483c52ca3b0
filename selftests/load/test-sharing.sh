#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Busy workers under one limit.

# shellcheck source=selftests/load/rows.sh
. "$(dirname "$0")/rows.sh"

# The headroom suits the first limit, so the squeeze is what kills.
squeeze_control()
{
	survives fixed --headroom 24M "${HERD[@]}" --cost 0
	is_killed fixed --headroom 24M "${SQUEEZE[@]}"
}

# The middle stage checks that the module has heard the lie.
liar()
{
	local honest heard="awk '\$1 == \"bytes\" && \$2 >= 2^40 { n++ } END { exit !n }' /proc/extmem/summary"

	survives module "${HERD[@]}"
	honest=$(collections_per_gib)
	survives module --idle --exec "exec $EXTMEM_BUILD/selftests/load/liar" \
		--then --exec "$heard" --then "${HERD[@]}"
	(($(collections_per_gib) <= 2 * honest)) ||
		fail "$(collections_per_gib) collections per GiB beside the liar, $honest without"
}

# A livelock would be collections without end, however fast the machine is.
doomed()
{
	is_killed "$1" "${LIMIT[@]}" --cost 20ms --live 400M
	(($(figure made_mib) >= 224)) || fail "it was killed early: $out"
	(($(figure collections) <= 40)) || fail "it went on collecting: $out"
}

row 'herd of 8, 10 ms' "${HERD[@]}" --cost 10ms
with_extmem 'herd of 8, 100 ms' "${HERD[@]}" --cost 100ms --total 96M
row 'herd of 32, 10 ms' "${HERD[@]}" --workers 32 --cost 10ms --total 32M
with_extmem 'herd of 32, 100 ms' "${HERD[@]}" --workers 32 --cost 100ms --total 16M
row latecomers "${LIMIT[@]}" --garbage 150M --cost 400ms --total 20M \
	--then --workers 15 --cost 400ms --total 20M
row heavy "${LIMIT[@]}" --workers 7 --garbage 24M --total 48M --then --live 150M --total 48M

check 'hidden: control, the library alone' is_killed alone "${HIDDEN[@]}"
check 'hidden: module' survives module "${HIDDEN[@]}"
check 'squeeze: control, a fixed headroom' squeeze_control
check 'squeeze: module' survives module "${SQUEEZE[@]}"
check 'liar: module' liar
check 'doomed: alone' doomed alone
check 'doomed: module' doomed module

check "the manual's example" assert_status 0 "$here/example.sh"

SWAP_ONE=("${LIMIT[@]}" --size 150M --total 3000M)
check 'swap-one: control, no reserve' is_killed module "${SWAP_ONE[@]}"
with_extmem swap-one "${SWAP_ONE[@]}" --reserve
tap_done
