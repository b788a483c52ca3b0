#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only

# shellcheck source=selftests/tap.sh
. "$(dirname "$0")/../tap.sh"

make_demo_shows_the_fault_and_the_cure()
{
	MAKEFLAGS='' assert_status 0 make --no-print-directory -C "$(dirname "$0")/../.." O="${EXTMEM_BUILD#"$PWD"/}" demo
	assert_match "$out" $'/proc/extmem/types\n[^\n]*bytes[^\n]*\n[^\n]* frame'
	assert_match "$out" 'Lua, without extmem +25[56] MiB +[0-9]+ +OOM-killed'
	assert_match "$out" '8 workers, without extmem .* [1-8] OOM-killed'
	assert_match "$out" '8 workers, with extmem .* all finished$'
	assert_match "$out" 'Lua, with extmem +([0-9]+) MiB +[1-9][0-9]* +finished'
	# The headroom grows with the cost of a collection, up to 128 MiB.
	((BASH_REMATCH[1] < 144))
}

tap_run make_demo_shows_the_fault_and_the_cure
