# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034
. selftests/tap.sh

built=$EXTMEM_BUILD/selftests/preload
preload=$EXTMEM_BUILD/lib/libextmem-preload.so
jemalloc=libjemalloc.so.2
mimalloc=libmimalloc.so.2
export PYTHONDONTWRITEBYTECODE=1
# The tests themselves may be running under "extmemctl run".
unset LD_PRELOAD ASAN_OPTIONS

# prints TEXT COMMAND...: it succeeds with that output, and no error output.
prints()
{
	assert_status 0 "${@:2}"
	# shellcheck disable=SC2154
	assert_eq "$out$err" "$1"
}
