# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# For the tests of what was built on the release 0.1.0.
. selftests/tools/common.sh

released=$EXTMEM_BUILD/selftests/compat/0.1.0/build

# client_passes LIBRARY_FOLDER
client_passes()
{
	export LD_LIBRARY_PATH=$1
	assert_match "$(ldd "$EXTMEM_BUILD/selftests/compat/client")" "=> $1/libextmem.so.0"
	"$EXTMEM_BUILD/selftests/compat/client"
}

the_released_tool_reads_a_new_heap()
{
	client 'size(3 << 20, "image")'
	# shellcheck disable=SC2154
	assert_eq "$("$released/bin/extmemctl" stats --json --pid "$pid" |
		jq -c '[.source, .processes[0].bytes, .types[0].name]')" "[\"$SOURCE\",3145728,\"image\"]"
}
