#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The lines that the library writes, as extmemctl judges them.
. selftests/tap.sh

writer() { EXTMEM_LEDGER=$tmp/ledger "$EXTMEM_BUILD/selftests/lib/ledger-writer" "$@"; }

a_process_with_no_heap_writes_zeroes_where_it_started()
{
	(cd "$tmp" && EXTMEM_LEDGER=ledger "$EXTMEM_BUILD/selftests/lib/ledger-writer")
	assert_match "$(<"$tmp/ledger")" '^extmem-ledger 1 pid=[0-9]+ heaps=0 requests=0 .* comm=ledger-writer$'
	assert_status 0 extmemctl ledger --expect 1 "$tmp/ledger"
	assert_status 1 extmemctl ledger --expect 2 "$tmp/ledger"
}

lines_stay_whole_under_concurrent_writers()
{
	for _ in {1..100}; do
		writer clean &
	done
	wait
	assert_eq "$(grep -c ' collections=1 ' "$tmp/ledger")" 100
	assert_status 0 extmemctl ledger --expect 100 "$tmp/ledger"
}

a_child_writes_its_own_line()
{
	writer fork
	assert_eq "$(grep -o ' collections=.' "$tmp/ledger" | tr -d '\n')" ' collections=0 collections=1'
}

verified_polls_are_reported()
{
	EXTMEM_VERIFY=1 writer clean
	grep ' verified_polls=1 ' "$tmp/ledger"
}

caught()
{
	writer "$1"
	assert_status 1 extmemctl ledger --expect 1 "$tmp/ledger"
	assert_match "$out$err" "$1"
}

a_ledger_that_cannot_be_written_is_named()
{
	assert_status 0 env EXTMEM_LEDGER="$tmp/no/ledger" "$EXTMEM_BUILD/selftests/lib/ledger-writer"
	assert_match "$err" "EXTMEM_LEDGER=$tmp/no/ledger: No such file"
}

tap_case 'a planted valve firing is caught' caught valve
tap_case 'a planted violation is caught' caught violation
tap_run a_process_with_no_heap_writes_zeroes_where_it_started lines_stay_whole_under_concurrent_writers \
	a_child_writes_its_own_line verified_polls_are_reported a_ledger_that_cannot_be_written_is_named
