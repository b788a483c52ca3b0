#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The interfaces that other people's binaries rely on change only on purpose.
. selftests/tap.sh

library=$EXTMEM_BUILD/lib/libextmem.so

# as_recorded kernel|library
as_recorded()
{
	selftests/abi/describe "$1" "$library" | diff -u "selftests/abi/$1.txt" - ||
		fail "The ABI has changed. If that is meant, run \"make abi-record\" and commit the result."
}

every_declared_function_is_exported_and_no_other()
{
	selftests/abi/describe library "$library" >"$tmp/abi"
	diff <(sed -nE '/^\[prototypes/,/^$/s/^[^(]*\b(extmem_\w+) \(.*/\1/p' "$tmp/abi" | sort) \
		<(sed -nE '/^\[symbols/,$s/^[B-Z] (\w+)@@.*/\1/p' "$tmp/abi" | sort)
}

# noticed kernel|library FILE SED_SCRIPT REGEX
noticed()
{
	cp -r --parents kmod/uapi libextmem/include Documentation/netlink "$tmp"
	sed -i "$3" "$tmp/$2"
	TREE=$tmp assert_status 1 as_recorded "$1"
	assert_match "$out" $'\n\\+[^\n]*'"$4"
}

uapi=kmod/uapi/linux/extmem.h
tap_case "the page and the netlink family are as recorded" as_recorded kernel
tap_case "the library is as recorded" as_recorded library
tap_case "a field that moves in the page is noticed" \
	noticed kernel $uapi 's/__u32 version;/__u64 version;/' 'name\[32\]; /\* 16 '
tap_case "a renumbered attribute is noticed" \
	noticed kernel $uapi 's/^\tEXTMEM_A_ADDRESS,/\tEXTMEM_A_NEW,&/' 'EXTMEM_A_ADDRESS 3'
tap_case "a retyped attribute is noticed" \
	noticed kernel Documentation/netlink/specs/extmem.yaml 's/type: u32/type: u16/' u16
tap_case "a changed prototype is noticed" \
	noticed library libextmem/include/extmem.h 's/int64_t delta/int delta/' 'extmem_adjust.*, int\)'
tap_run every_declared_function_is_exported_and_no_other
