#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# "extmemctl why" and "collect" with no module, on programs whose memory is known.
# shellcheck disable=SC2154
. selftests/leaks/common.sh

the_parts_are_what_the_program_holds()
{
	start extmemctl run "$holder"
	why
	holds '.collected == false and .runtime == null and .libraries[0].name == "holder"'
	holds '.libraries[0] | (.mapped_bytes | near(32 | mib; 10)) and (.bytes | near(96 | mib; 25))'
	holds '.allocator_free_bytes | near(32 | mib; 60)'
	holds '[.libraries[0].stacks[:2][].frames[0].function] == ["hold_small_blocks", "hold_a_mapping"]'
	holds '.libraries[0] | .age_ns > 0 and .growth_per_second > 0'
	assert_status 0 extmemctl why "$pid"
	assert_match "$out" 'did not collect \(it has no heap.*holder holds .*hold_small_blocks +\(holder\)'
}

another_allocator_s_mappings_are_not_counted_twice()
{
	start env LD_PRELOAD=libjemalloc.so.2 extmemctl run "$holder"
	why
	holds '.libraries[0] | .name == "holder" and (.bytes | near(75 | mib; 25))'
	holds '.allocator_free_bytes > (8 | mib) and .other_bytes < (8 | mib)'
}

pprof_agrees()
{
	start extmemctl run "$holder"
	why --pprof "$tmp/profile"
	GOCACHE=$tmp/go assert_status 0 go tool pprof -top -unit=B "$tmp/profile"
	assert_match "$out" "$(jq '.libraries[0].stacks[0].bytes' "$tmp/why")B[^\\n]* hold_small_blocks"
	assert_match "$out" " $(jq '.libraries[0].bytes' "$tmp/why")B +[0-9.]+% +holder"
	assert_status 3 extmemctl why --pprof "$tmp/no/such" "$pid"
	assert_match "$err" "cannot write $tmp/no/such: No such file"
}

names_stay_text()
{
	local name=$'a"<b>\e[1m\xff'

	mkdir "$tmp/$name"
	echo 'kept = b"x" * 2**26; print(flush=True); input()' >"$tmp/$name/$name.py"
	cp /usr/bin/python3 "$tmp/$name/$name"
	start extmemctl run "$tmp/$name/$name" "$tmp/$name/$name.py"
	why
	holds '.runtime.name == "a\"<b>\u001b[1m\ufffd" and (.runtime.bytes | near(68 | mib; 15))'
	assert_status 0 extmemctl why "$pid"
	assert_printable
}

a_file_that_was_replaced_gives_no_wrong_name()
{
	cp "$holder" "$tmp/holder"
	start extmemctl run "$tmp/holder"
	rm "$tmp/holder"
	mkfifo "$tmp/holder" "$tmp/holder (deleted)"
	why
	holds '.libraries[0].stacks[0].frames[0].function | test("^hold_small_blocks$|^holder \\(deleted\\)\\+0x")'
}

scribbled_samples_cannot_crash_it()
{
	local status=0

	start extmemctl run "$holder" "$1"
	out=$(extmemctl why --pprof "$tmp/profile" "$pid" 2>&1) || status=$?
	assert_printable
	if ((status)); then
		assert_match "$status $out" '^3 extmemctl: pid [0-9]+: it has more than a million samples$'
	else
		why
	fi
}

it_says_why_it_cannot_answer()
{
	start sh -c 'echo; read -r line'
	assert_status 3 extmemctl why "$pid"
	assert_match "$err" "not started by 'extmemctl run'"
	assert_status 3 extmemctl why 2147483647
	assert_match "$err" 'there is no such process'
	assert_status 2 extmemctl why twelve
	assert_match "$err" "PID takes a whole number"
}

a_stopped_process_is_read_as_it_is()
{
	start extmemctl run node -e 'kept = Buffer.alloc(1 << 26, 1); console.log(); process.stdin.resume()'
	kill -STOP "$pid"
	extmemctl why --json "$pid" >"$tmp/why"
	holds '(.not_collected_because | startswith("no answer")) and .libraries[0].bytes >= (64 | mib)'
}

collect_wakes_an_idle_runtime()
{
	start env EXTMEM_MODE=alone /usr/bin/python3 -c 'import extmem, gc
class Frame: pass
gc.disable(); frame = Frame(); frame.me = frame; extmem.set_size(frame, 2 << 20); del frame
print(flush=True); input()'
	assert_status 0 extmemctl collect "$pid"
	assert_match "$out" '^heap [0-9]+ \(python\): 2.0 MiB freed in '
	assert_status 3 extmemctl collect $$
	assert_match "$err" 'it has no heap'
}

collect_reaches_a_runtime_that_has_no_thread()
{
	start env EXTMEM_MODE=alone lua5.4 -e "local extmem = require 'extmem'
		kept = extmem.set_size({}, 2 << 20) collectgarbage() collectgarbage('stop') kept = nil
		print() io.flush()
		while true do extmem.sleep(0.01) end"
	assert_status 0 extmemctl collect "$pid"
	assert_match "$out" '^heap [0-9]+ \(lua\): 2.0 MiB freed in '
}

for seed in {1..6}; do
	tap_case "scribbled samples cannot crash it: seed $seed" scribbled_samples_cannot_crash_it "$seed"
done
tap_run the_parts_are_what_the_program_holds another_allocator_s_mappings_are_not_counted_twice \
	pprof_agrees names_stay_text a_file_that_was_replaced_gives_no_wrong_name it_says_why_it_cannot_answer \
	a_stopped_process_is_read_as_it_is collect_wakes_an_idle_runtime \
	collect_reaches_a_runtime_that_has_no_thread
