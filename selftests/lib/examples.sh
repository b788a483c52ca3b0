#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Every example that the manual quotes.
. selftests/tap.sh

built=$EXTMEM_BUILD/examples
scripts=libextmem/examples

# peaks_under MIB COMMAND...
peaks_under()
{
	assert_status 0 "${@:2}"
	assert_match "$out" 'peak ([0-9]+) MiB'
	((BASH_REMATCH[1] < $1)) || fail "$out"
}

boehm_needs_no_valve_if_it_polls()
{
	peaks_under 64 "$built/boehm" poll
	assert_match "$out" ' 0 valve firings'
}

boehm_serves_the_valve_if_it_never_polls()
{
	EXTMEM_LEDGER=$tmp/ledger peaks_under 100 "$built/boehm" never
	assert_match "$out" ' 0 collections, [1-9][0-9]* valve firings'
	assert_status 1 extmemctl ledger "$tmp/ledger"
	EXTMEM_MODE=off assert_status 1 peaks_under 100 "$built/boehm" never
}

boehm_finds_references_and_the_machine_stack()
{
	assert_status 0 "$built/boehm" references
	assert_match "$out" 'album: edge: album, from a root'
	assert_match "$out" 'second: edge: next, from a frame'
	assert_match "$out" 'local: edge: machine stack, from a root'
}

lent_frames_are_charged_under_a_glib_loop()
{
	peaks_under 32 "$built/camera" "$scripts"/camera.lua
	assert_match "$out" '^last frame 209920 bytes, .* [1-9][0-9]* collections'
	EXTMEM_TRACK=0 assert_status 0 "$built/camera" "$scripts"/camera.lua
	assert_eq "$out" 'last frame 0 bytes, peak 0 MiB, 0 collections'
}

the_headers_work_from_cxx()
{
	local flags

	read -ra flags < <(pkg-config --cflags --libs extmem lua5.4 cairo gdk-pixbuf-2.0)
	printf '#include <extmem/%s.h>\n' lua cairo pixbuf >"$tmp/main.cc"
	echo 'int main() { extmem_charge c = {}; extmem_release(&c); return extmem_get(&c); }' >>"$tmp/main.cc"
	c++ -std=c++11 -Wall -Wextra -Werror -o "$tmp/main" "$tmp/main.cc" "${flags[@]}"
	"$tmp/main"
}

tap_case 'minimal.c' peaks_under 16 "$built/minimal"
tap_case 'frames.lua' peaks_under 32 lua5.4 $scripts/frames.lua
tap_case 'frames.js' peaks_under 64 node $scripts/frames.js
tap_case 'frames.py' peaks_under 100 python3 -B $scripts/frames.py
tap_run boehm_needs_no_valve_if_it_polls boehm_serves_the_valve_if_it_never_polls \
	boehm_finds_references_and_the_machine_stack lent_frames_are_charged_under_a_glib_loop \
	the_headers_work_from_cxx
