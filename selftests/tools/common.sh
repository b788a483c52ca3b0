# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# For the tests of extmemctl, which run both without the module and with it.
. selftests/tap.sh

export LC_ALL=C.UTF-8
# shellcheck disable=SC2034
SOURCE=$([[ -n ${EXTMEM_KO-} ]] && echo module || echo pages)
# shellcheck disable=SC2034
NASTY='"a\"<b>\\\n\27[1m\255&"'

# client LUA: a process that runs that, with "size(bytes, type)" at hand, and then
# sleeps until the case ends. Sets $pid.
client()
{
	local ready=$tmp/ready.$RANDOM

	lua5.4 -e "extmem, kept = require 'extmem', {}
		function size(...) kept[#kept + 1] = extmem.set_size({}, ...) end
		$1
		io.open('$ready', 'w'):close()
		extmem.sleep(600)" &
	pid=$!
	clients+=("$pid")
	trap 'kill -KILL "${clients[@]}" 2>/dev/null; wait' EXIT
	wait_for 20 test -e "$ready"
}

# Nothing in $out that a terminal would act on, and all of it UTF-8.
assert_printable()
{
	# shellcheck disable=SC2154
	iconv -f UTF-8 -t UTF-8 <<<"$out" >/dev/null
	[[ ${out//$'\n'/} != *[[:cntrl:]]* ]] || fail "a control character in: ${out@Q}"
}
