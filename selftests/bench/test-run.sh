#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# How "make bench" ends.
. selftests/tap.sh

bench()
{
	cat >"$tmp/Makefile" <<-'EOM'
	good: ; @echo 'calls   1.0   <= 2 met'
	slow: ; @echo 'pauses   3.0   <= 2 MISSED'; echo 'more   1.0   <= 2 met'
	broken: ; @false
	EOM
	env -u MAKEFLAGS -u MAKELEVEL -C "$tmp" "$PWD/selftests/bench/run" logs "$@"
}

the_missed_marks_come_last()
{
	assert_status 0 bench slow good
	assert_match "$out" $'calls .*\n\nMarks that were missed:\n  slow: pauses  3.0  <= 2 MISSED$'
	assert_status 0 bench good
	assert_match "$out" $'\nNo mark was missed.$'
}

a_table_that_fails_is_named_and_the_others_run()
{
	assert_status 1 bench broken good
	assert_match "$out" $'calls .*met\n\nThese tables failed.*: broken$'
}

tap_run the_missed_marks_come_last a_table_that_fails_is_named_and_the_others_run
