# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034
# For the tests that run the programs of "make field". They judge memory, and never time.
. selftests/runtimes/common.sh

limited=$PWD/selftests/field/limited
programs=$PWD/selftests/field/programs
# Debian's libraries belong to Debian's Python.
python=/usr/bin/python3

# is_bounded COMMAND...: it takes far more than its forced run, but not under extmemctl run.
is_bounded()
{
	local forced

	cd "$programs" || return
	FORCE_GC=1 NODE_OPTIONS=--expose-gc excess -le 100 "$@"
	forced=${BASH_REMATCH[1]}
	excess -ge $((forced + 256)) "$@"
	excess -le $((forced + 64)) extmemctl run "$@"
}
