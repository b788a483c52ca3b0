#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The preload in front of each allocator, behind one, and in programs that it cannot help.
. selftests/preload/common.sh

# with PRELOADS COMMAND...
with()
{
	LD_PRELOAD=$1 "${@:2}"
}

# operators PRELOADS FUNCTION
operators()
{
	prints '' with "$1" "$built/call" "$built/operators.so" "$2"
}

# child COMPILER FLAG...
child()
{
	"$@" -D_GNU_SOURCE -g -pthread -o "$tmp/child" selftests/preload/child.c
}

runs_when_built_by()
{
	child "$@"
	prints ran with "$preload" "$tmp/child"
}

asan_still_finds_faults()
{
	runs_when_built_by cc -fsanitize=address "$@"
	assert_status 1 with "$preload" "$tmp/child" overflow
	assert_match "$err" 'heap-buffer-overflow.*allocated by.* in work '
	assert_status 1 with "$preload" "$tmp/child" leak
	assert_match "$err" 'Direct leak of 1048576 byte'
}

asan_refuses_another_preload()
{
	child cc -fsanitize=address
	assert_status 1 with libm.so.6 "$tmp/child"
	assert_match "$err" 'does not come first'
}

asan_with_its_own_defaults_runs_under_the_tool()
{
	child cc -fsanitize=address -DOWN_ASAN_DEFAULTS
	prints ran extmemctl run "$tmp/child"
}

the_other_operators_rest_on_a_programs_own()
{
	cc -rdynamic -o "$tmp/call" selftests/preload/{call,own_new}.c
	for next in '' libstdc++.so.6; do
		prints '' with "$preload $next" "$tmp/call" "$built/operators.so" check_counting
	done
}

without_a_runtime_nothing_is_opened_or_started()
{
	local trace=(strace -qq -f -e 'trace=%file,%network,%process,%ipc' -o)

	"${trace[@]}" "$tmp/plain" true
	"${trace[@]}" "$tmp/preloaded" -E LD_PRELOAD="$preload" true
	assert_match "$(<"$tmp/preloaded")" libextmem-preload
	calls() { grep -v 'preload\|AT_EMPTY_PATH' "$1" | grep -o '[a-z_0-9]*([^"]*"[^"]*"' | sort -u; }
	assert_eq "$(comm -13 <(calls "$tmp/plain") <(calls "$tmp/preloaded"))" ''
	assert_eq "$(grep -c 'clone\|fork' "$tmp/preloaded")" 0
}

for next in '' $jemalloc $mimalloc; do
	tap_case "sampling: ${next:-glibc}" with "$preload $next" "$built/sampling"
	tap_case "stacks: ${next:-glibc}" with "$preload $next" "$built/stacks"
	tap_case "operators count once: ${next:-loaded late}" operators "$preload $next" check_counting
done
tap_case 'operators count once: libstdc++' operators "$preload libstdc++.so.6" check_counting
for next in '' libstdc++.so.6 $jemalloc; do
	tap_case "operators fail properly: ${next:-loaded late}" operators "$preload $next" check_failing
done
for first in $jemalloc $mimalloc; do
	tap_case "behind $first" prints 4950 with "$first $preload" node -p \
		'String([...Array(100).keys()].reduce((sum, n) => sum + Buffer.alloc(1e6, n)[9]))'
done
tap_case 'a clock that allocates, and a stack that shrinks' prints 'done' with "$preload" "$built/awkward"
tap_case 'a static child' runs_when_built_by cc -static
tap_case 'a child with musl' runs_when_built_by musl-gcc
tap_case 'a child with TSan' runs_when_built_by cc -fsanitize=thread
tap_case 'a child with TSan inside' runs_when_built_by cc -fsanitize=thread -static-libtsan
tap_case 'a child with ASan' asan_still_finds_faults
tap_case 'a child with ASan inside' asan_still_finds_faults -static-libasan
tap_run asan_refuses_another_preload asan_with_its_own_defaults_runs_under_the_tool \
	the_other_operators_rest_on_a_programs_own without_a_runtime_nothing_is_opened_or_started
