#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# "extmemctl why" on leaks in real libraries, each beside garbage and an innocent large library.
# shellcheck disable=SC2154
. selftests/leaks/common.sh

NODE_PATH=$(selftests/field/packages npm)/node_modules
export NODE_PATH

# names LEAKING INNOCENT COMMAND...: the program says how much its resident memory rose by the leak.
names()
{
	start extmemctl run "${@:3}"
	why --pprof "$tmp/profile"
	holds ".collected and (.libraries[0] | (.name | startswith(\"$1\")) and (.bytes | near($said; 15)))"
	holds ".libraries[1] | (.name | startswith(\"$2\")) and .bytes > (50 | mib)"
	wait_for 20 largest_type_is "$1"
}

# Its largest stack is at the line that has this comment.
is_at()
{
	holds ".libraries[0].stacks[0] | (.script | endswith(\"$1\")) and
		.line == $(grep -n "# $2\$" "$programs/$1" | cut -d: -f1)"
}

lxml_in_an_idle_python()
{
	names libxml2.so _multiarray /usr/bin/python3 "$programs/leaky.py" lxml idle
	is_at leaky.py 'the leak in lxml'
	holds '.garbage_bytes | near(128 | mib; 15)'
	holds '.libraries[1].bytes | near(100 | mib; 5)'
	holds '.runtime.name | startswith("python")'
	holds 'any(.libraries[0].stacks[0].frames[]; .function == "xmlParseDocument")'
}

pillow_in_a_busy_python()
{
	names _imaging _multiarray /usr/bin/python3 "$programs/leaky.py" pillow busy
	is_at leaky.py 'the leak in pillow'
}

resvg_which_has_its_own_allocator()
{
	names resvgjs node node "$programs/leaky.js" resvg
	holds '.libraries[0] | .mapped_bytes == .bytes and
		(.stacks[0].frames[0].function | test("^resvgjs.*\\.node\\+0x[0-9a-f]+$"))'
	holds 'any(.libraries[1].stacks[0].frames[]; .function | startswith("v8::internal::"))'
}

sharp_in_node()
{
	names libvips node node "$programs/leaky.js" sharp
}

zlib_in_java()
{
	javac -d "$tmp" "$programs/Leaky.java"
	names libz libjvm java -cp "$tmp" Leaky
}

nokogiri_which_allocates_through_ruby()
{
	names libxml2.so libsqlite3 ruby "$programs/leaky.rb"
	is_at leaky.rb 'the leak'
}

has_held_it() { [[ $(jq -s 'map(select(.types["libxml2.so.2"] > 150e6)) | length' "$tmp/r.jsonl") -ge 2 ]]; }

a_recording_has_what_was_held_before_a_kill()
{
	start extmemctl record -o "$tmp/r.jsonl" -- \
		sh -c 'echo $$; exec extmemctl run /usr/bin/python3 libextmem/examples/feeds.py'
	wait_for 60 has_held_it
	kill -KILL "$said"
	wait "$pid" || assert_eq $? 137
	jq -s 'map(select(.event == "held")) | last' "$tmp/r.jsonl" >"$tmp/why"
	holds '.stacks[0] | .library == "libxml2.so.2" and (.script | endswith("feeds.py:12"))'
	assert_status 0 extmemctl report -o - "$tmp/r.jsonl"
	assert_match "$out" '<title>[^<]*xmlParseDocument'
}

the_manual_s_walk_through_finds_the_leak()
{
	local title='^ *[0-9].*(libxml2.so.2|feeds.py:[0-9]+)' steady='s/[-+]?[0-9.]+( (.iB|B|ms|s))?/N/g; s/ +/ /g; s/^ //'

	assert_status 0 selftests/leaks/walk-through
	assert_match "$out" $'HELD BY\n[^\n]*libxml2.so.2\n.*MiB from /srv/feeds.py:12,'
	diff <(grep -E "^\\$|$title|HELD BY" Documentation/why.txt | sed -E "$steady") \
		<(grep -E "^\\$|$title|HELD BY" <<<"$out" | sed -E "$steady")
}

tap_run lxml_in_an_idle_python pillow_in_a_busy_python resvg_which_has_its_own_allocator sharp_in_node \
	zlib_in_java nokogiri_which_allocates_through_ruby a_recording_has_what_was_held_before_a_kill \
	the_manual_s_walk_through_finds_the_leak
