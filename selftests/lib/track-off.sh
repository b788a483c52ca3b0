#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
. selftests/tap.sh

exactly_the_positive_tests_fail_with_tracking_off()
{
	local positive

	assert_status 1 env EXTMEM_TRACK=0 "$EXTMEM_BUILD/asan/selftests/lib/track"
	positive=$(grep -c '^TEST(charged_' selftests/lib/track.c)
	assert_eq "$(grep -c '^not ok' <<<"$out")" "$positive"
	assert_eq "$(grep -c '^not ok [0-9]* global.charged_' <<<"$out")" "$positive"
}

tap_run exactly_the_positive_tests_fail_with_tracking_off
