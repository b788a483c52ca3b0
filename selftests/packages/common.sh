# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# What the tests of installed copies share.
. selftests/tap.sh

top=$PWD
# shellcheck disable=SC2034
jobs=$top/selftests/packages

# Run a command as somebody who has never seen the build.
outside()
{
	env -i -C / PATH=/usr/sbin:/usr/bin:/sbin:/bin EXTMEM_LEDGER="${EXTMEM_LEDGER-}" "$@"
}

# assert_flat MODE COMMAND...: one of the stream programs stays small, in that mode.
assert_flat()
{
	local mode=$1 result

	shift
	result=$(outside "$@")
	assert_match "$result" "^[0-9]+ $mode\$"
	((${result% *} <= 64)) || fail "'$*' held ${result% *} MiB"
}

# frame_module VERSION: put the binding that stream.lua needs, and nothing else, in $tmp.
frame_module()
{
	cp "$EXTMEM_BUILD/lua/$1/frame.so" "$tmp"
}
