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

# assert_loads LIBRARY COMMAND...: the command prints its /proc/self/maps, which has that libextmem alone.
assert_loads()
{
	assert_eq "$(outside "${@:2}" | grep -o '/.*/libextmem\.so.*' | sort -u)" "$(realpath "$1")"
}

# unmodified_programs_get_a_heap WRAPPER...: each runtime does, under that command.
unmodified_programs_get_a_heap()
{
	local ledger=EXTMEM_LEDGER=$tmp/ledger lua

	for lua in lua5.4 luajit; do
		outside "$ledger" "$@" "$lua" -e 'print(1)'
	done
	# A short, small Python script never gets one.
	outside "$ledger" "$@" python3 -c 'import time
while "memfd:extmem" not in open("/proc/self/maps").read(): time.sleep(0.01)'
	outside "$ledger" "$@" "$(realpath "$(command -v node)")" -p 1
	assert_eq "$(grep ' heaps=1 ' "$tmp/ledger" | sed 's/.* comm=//' | xargs)" 'lua5.4 luajit python3 node'
}

# frame_module VERSION: put the binding that stream.lua needs, and nothing else, in $tmp.
frame_module()
{
	cp "$EXTMEM_BUILD/lua/$1/frame.so" "$tmp"
}
