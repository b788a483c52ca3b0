# SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
# shellcheck shell=bash
# What the scripts here ask of ELF files. Nothing is run, so they may be for any CPU.

die()
{
	echo "${0##*/}: $*" >&2
	exit 1
}

is_elf() { [[ $(head -c4 "$1" | tr -d '\0') == $'\177ELF' ]]; }

# needs FILE: print the libraries that it names, other than the parts of glibc and musl.
needs()
{
	LC_ALL=C readelf --dynamic "$1" | sed -nE 's/.*\(NEEDED\).*\[(.*)\]/\1/p' |
		sed -E '/^(ld-linux.*|ld64|libc\.musl-.*|lib(c|dl|m|pthread|resolv|rt|util))\.so/d'
}

strip_debug() { "$($CC -print-prog-name=strip)" --strip-debug "$1"; }
