#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# extmem-load itself, as far as it goes without a cgroup.

# shellcheck source=selftests/load/rows.sh
. "$(dirname "$0")/rows.sh"

# refused MESSAGE ARGUMENT...
refused()
{
	assert_status 2 extmem-load "${@:2}"
	[[ $err == *"$1"* ]] || fail "expected '$1', got '$err'"
	assert_eq "$out" ''
}

bad_options_are_named()
{
	refused "--limit takes a size such as 256M or 1.5GiB, not 'big'" --limit big
	refused '--size takes a size above 0' --size 0
	refused '--live takes at most 64 TiB' --live 65T
	refused "--workers takes a whole number above 0, not '-1'" --workers -1
	refused "--lifetime takes a whole number, not '1.5'" --lifetime 1.5
	refused '--cost takes a time with its unit' --cost 10
	refused '--cost takes a time with its unit' --cost nanms
	refused '--policy takes none, psi' --policy best
	refused 'at most 1000 workers' --workers 600 --and --workers 600
	refused '--policy fixed and --headroom go together' --policy fixed
	refused '--policy psi needs --limit' --policy psi
	refused '--hidden needs --limit' --hidden
	refused '--squeeze needs a --limit above it' --limit 1M --squeeze 2M
	refused "$tmp is not a cgroup" --limit 256M --cgroup "$tmp"
	refused 'Too many arguments' herd
}

sizes_are_read_as_typed()
{
	local size

	for size in 8388608 8m 8MB '8 MiB' 0.0078125g; do
		survives None --size 1M --idle --live "$size"
		assert_eq "$(figure made_mib)" 8
	done
}

collections_are_counted_and_timed()
{
	survives fixed --headroom 4M --workers 2 --size 1M --cost '5 ms' --idle --garbage 16M
	assert_eq "$(figure workers) $(figure kills) $(figure made_mib) $(figure collections)" '2 0 32 8'
	(($(figure collect_ms) >= 40))
}

lifetime_shows_in_the_peak()
{
	local stream=(fixed --headroom 2M --size 1M --cost 0 --total 128M)

	survives "${stream[@]}"
	(($(figure peak_mib) < 16))
	survives "${stream[@]}" --lifetime 40
	(($(figure peak_mib) >= 40 && $(figure peak_mib) < 56))
}

rate_is_a_bound()
{
	survives none --size 1M --rate 50M --idle --live 16M
	(($(figure elapsed_ms) >= 280))
}

the_library_paces_a_worker()
{
	survives alone --cost 1ms --total 512M
	(($(figure collections) > 0 && $(figure peak_mib) < 160))
}

commands_report_their_figures()
{
	survives none --workers 3 --exec 'echo ready; read -r go; printf "made 1048576\r\ncollections 2\nhello\n"'
	assert_eq "$(figure made_mib) $(figure collections)" '3 6'
	assert_eq "$err" $'hello\nhello\nhello'
}

a_kill_is_counted_and_a_failure_is_not()
{
	is_killed none --idle --and --exec 'kill -KILL $$'
	assert_eq "$(figure kills)" 1
	refused 'a worker exited with status 3' --policy none --exec 'exit 3'
}

a_timeout_leaves_no_worker()
{
	refused 'did not end in time' --policy none --timeout 2s --exec "echo \$\$ >$tmp/pid; exec sleep 100"
	[[ ! -d /proc/$(<"$tmp/pid") ]]
}

tap_run bad_options_are_named sizes_are_read_as_typed collections_are_counted_and_timed \
	lifetime_shows_in_the_peak rate_is_a_bound the_library_paces_a_worker \
	commands_report_their_figures a_kill_is_counted_and_a_failure_is_not a_timeout_leaves_no_worker
