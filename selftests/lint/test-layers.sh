#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The check of who may depend on whom, on small trees.
. selftests/tap.sh

layers=$PWD/selftests/lint/layers.py
sources=()

# unit PATH [CALLEE...]: a source with a header, whose one function is named after it.
unit()
{
	local file=$tmp/$1 callee calls=

	mkdir -p "${file%/*}"
	for callee in "${@:2}"; do
		calls+="void $callee(void); $callee(); "
	done
	echo "void ${1##*/}(void) { $calls}" >"$file.c"
	touch "$file.h"
	cc -c -o "$file.o" "$file.c"
	sources+=("$1.c")
}

check() { env -C "$tmp" /usr/bin/python3 "$layers" --objects . "${sources[@]}"; }

a_sound_tree()
{
	unit kmod/policy
	unit libextmem/src/core/a b
	unit libextmem/src/core/b c
	unit libextmem/src/core/c a
	unit libextmem/src/limits/room a policy
	unit libextmem/src/host/service room a
	printf '#include "%s"\n' ../core/a.h policy.h room.h >>"$tmp/libextmem/src/limits/room.c"
}

downward_uses_and_a_circle_of_three_pass()
{
	a_sound_tree
	assert_status 0 check
}

a_call_upward_or_sideways_fails()
{
	a_sound_tree
	unit libextmem/src/core/up service
	unit libextmem/src/meter/across room
	assert_status 1 check
	assert_match "$err" 'up.c: core may not use host, as it does by service'
	assert_match "$err" 'across.c: meter may not use limits, as it does by room'
}

an_include_upward_fails_however_it_is_spelt()
{
	local name

	a_sound_tree
	for name in '"../limits/room.h"' '"limits/room.h"' '<limits/room.h>'; do
		echo "#include $name" >"$tmp/libextmem/src/core/a.h"
		assert_status 1 check
		assert_match "$err" 'a.h: core may not use limits'
	done
}

a_circle_of_four_fails()
{
	unit kmod/a b
	unit kmod/b c
	unit kmod/c d
	unit kmod/d a
	unit kmod/outside a
	assert_status 1 check
	assert_match "$err" '^4 objects need one another in a circle.*kmod/d.c needs a of kmod/a.c$'
}

a_file_in_no_layer_fails()
{
	unit libextmem/src/loose
	unit libextmem/src/new/thing
	assert_status 1 check
	assert_match "$err" 'loose.c: its folder is in no layer.*thing.c: its folder is in no layer'
}

tap_run downward_uses_and_a_circle_of_three_pass a_call_upward_or_sideways_fails \
	an_include_upward_fails_however_it_is_spelt a_circle_of_four_fails a_file_in_no_layer_fails
