#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Libraries' names with the module, and who may ask.
# shellcheck disable=SC2119,SC2154
. selftests/leaks/common.sh

LEAK='import zlib
kept = []
def leak(count):
    for _ in range(count):
        kept.append(zlib.compressobj()); kept[-1].compress(bytes(1 << 16))'

why_collects_through_the_module()
{
	start extmemctl run /usr/bin/python3 -c "$LEAK
leak(300); print(flush=True); input()"
	why
	holds '.collected and (.libraries[0].name | startswith("libz.so"))'
	assert_match "$(awk -v pid="$pid" '$2 == pid && $3 > 2^24' /proc/extmem/types)" 'libz\.so\.1'
	assert_match "$(extmemctl metrics --pid "$pid")" 'type="libz\.so\.1"'
	assert_status 3 setpriv --reuid 65534 extmemctl why "$pid"
	assert_match "$err" 'only one who may trace it'
}

the_library_is_named_after_a_kill()
{
	echo "$LEAK
leak(10**6)" >"$tmp/app.py"
	assert_status 1 extmem-load --limit 96M --exec "exec extmemctl run /usr/bin/python3 $tmp/app.py"
	assert_status 0 extmemctl ended
	assert_match "$out" 'python3 +OOM-killed .* libz\.so\.1'
}

tap_run why_collects_through_the_module the_library_is_named_after_a_kill
