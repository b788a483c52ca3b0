#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only

# shellcheck source=selftests/tap.sh
. "$(dirname "$0")/../tap.sh"

make_demo_shows_the_fault_and_the_cure()
{
	MAKEFLAGS='' assert_status 0 make --no-print-directory -C "$(dirname "$0")/../.." O="${EXTMEM_BUILD#"$PWD"/}" demo
	assert_match "$out" $'\\$ python3 previews.py\nKilled by the kernel after [0-9]{1,2} of 200 pictures'
	assert_match "$out" $'\\$ extmemctl run python3 previews.py\nFinished 200 of 200 pictures, with ([0-9]+) MiB'
	((BASH_REMATCH[1] < 128))
}

tap_run make_demo_shows_the_fault_and_the_cure
