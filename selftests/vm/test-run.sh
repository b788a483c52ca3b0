#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# selftests/vm/run, from outside. Each case but the last boots a guest.
. selftests/tap.sh

run=(selftests/vm/run --kernel 6.1 --no-module --memory '512 MiB' --timeout 120)

streams_and_status_pass_through()
{
	local status=0

	head -c 1000000 /dev/urandom >"$tmp/in"
	# shellcheck disable=SC2016 # for the guest's shell
	NOTE=$'a\nb' "${run[@]}" -- sh -c \
		'cat; printf "%s|" "$@" "$NOTE" "$PWD" >/dev/stderr; sleep 600 & exit 42' \
		sh "it's" '' '$x *' <"$tmp/in" >"$tmp/out" 2>"$tmp/err" || status=$?
	assert_eq "$status" 42
	cmp "$tmp/in" "$tmp/out"
	assert_eq "$(<"$tmp/err")" "it's||\$x *|a"$'\n'"b|$PWD|"
}

a_warning_fails_the_run()
{
	assert_status 125 "${run[@]}" -- insmod "$EXTMEM_BUILD/kmod/6.1/faults.ko" fault=warning
	assert_match "$err" 'WARNING: .*faults\.c'
}

a_panic_fails_the_run()
{
	assert_status 125 "${run[@]}" -- sh -c 'echo c >/proc/sysrq-trigger'
	assert_match "$err" 'Kernel panic'
}

a_hang_fails_the_run()
{
	assert_status 124 "${run[@]}" --timeout 6 -- sleep 600
	assert_match "$err" 'did not finish within 6 s'
}

bad_options_are_refused()
{
	assert_status 125 selftests/vm/run --kernel 5.4 -- true
	assert_match "$err" "not '5.4'"
	assert_status 125 selftests/vm/run --memory lots -- true
	assert_match "$err" "not 'lots'"
	assert_status 125 selftests/vm/run --timeout 0 -- true
	assert_match "$err" "not '0'"
	assert_status 125 selftests/vm/run --
	assert_match "$err" 'no command'
}

tap_run streams_and_status_pass_through a_warning_fails_the_run a_panic_fails_the_run \
	a_hang_fails_the_run bad_options_are_refused
