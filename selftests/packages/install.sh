#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# "make install" from a clone, with no kernel headers, QEMU or network.
. selftests/packages/common.sh

clone=$tap_dir/clone
prefix=$tap_dir/prefix
stage="$tap_dir/a stage"

# The guest's kernels and the kernel's tools would come through the cache, which
# cannot be made here. Unoptimised, since the build is what takes the time.
bare_make()
{
	outside XDG_CACHE_HOME=/dev/null/cache unshare --map-root-user --net \
		make -sC "$clone" -j"$(nproc)" KDIR=/nonexistent CFLAGS=-O0 "$@"
}

files() { (cd "$1" && find . ! -type d | sort); }

installs_every_part()
{
	local file

	git clone -q "$(git_url)" "$clone"
	assert_status 0 bare_make install PREFIX="$prefix"
	for file in lib/libextmem.{a,so,so.0} lib/pkgconfig/extmem.pc include/extmem.h \
		include/extmem/lua.h lib/lua/5.{1,4}/extmem.so bin/extmemctl share/man/man1/extmemctl.1 \
		lib/libextmem-preload.so lib/extmem/{lua5.4.so,luajit.so,python.so,node/preloaded.js} \
		lib/extmem/{java,go}.so share/gocode/src/extmem/go.mod; do
		test -s "$prefix/$file"
	done
	assert_eq "$(git -C "$clone" status --porcelain)" ''
	assert_eq "$(find "$prefix" ! -type l \( ! -perm -o+r -o -perm /go+w \))" ''
}

destdir_is_only_a_stage()
{
	bare_make install PREFIX="$prefix" DESTDIR="$stage"
	diff -r --no-dereference "$prefix" "$stage$prefix"
	assert_eq "$(files "$stage" | wc -l)" "$(files "$prefix" | wc -l)"
	bare_make uninstall PREFIX="$prefix" DESTDIR="$stage"
	assert_eq "$(files "$stage")" ''
	test -e "$prefix/bin/extmemctl"
}

# prefix_means AS_TYPED ABSOLUTE
prefix_means()
{
	bare_make install HOME=/home/me PREFIX="$1" DESTDIR="$tmp"
	assert_eq "$(outside PKG_CONFIG_PATH="$tmp$2/lib/pkgconfig" pkg-config --variable=prefix extmem)" "$2"
}

# From here on nothing can lean on the clone.
the_clone_can_go()
{
	mv "$clone" "$clone.gone"
	assert_status 1 grep -rIlF "$clone" "$prefix"
}

# c_program_runs [-static --static]
c_program_runs()
{
	local flags

	flags=$(outside PKG_CONFIG_PATH="$prefix/lib/pkgconfig" pkg-config ${2:+"$2"} --cflags --libs extmem)
	# shellcheck disable=SC2086 # one flag to a word
	outside cc ${1:+"$1"} -o "$tmp/stream" "$jobs/stream.c" $flags
	assert_flat '\w+' LD_LIBRARY_PATH="$prefix/lib" "$tmp/stream"
}

# lua_runs INTERPRETER VERSION
lua_runs()
{
	local lua=(LUA_CPATH="$prefix/lib/lua/$2/?.so;$tmp/?.so" "$1" "$jobs/stream.lua")

	frame_module "$2"
	assert_flat '\w+' "${lua[@]}" charged
	assert_status 0 outside "${lua[@]}" uncharged
	((${out% *} > 256)) || fail "without extmem it held only ${out% *} MiB"
}

python_runs()
{
	local init

	init=$(find "$prefix" -path '*/extmem/__init__.py')
	assert_flat '\w+' PYTHONPATH="${init%/extmem/*}" python3 "$jobs/stream.py"
}

tool_runs_and_has_a_man_page()
{
	assert_status 0 outside "$prefix/bin/extmemctl" --version
	assert_match "$out" " $(outside PKG_CONFIG_PATH="$prefix/lib/pkgconfig" pkg-config --modversion extmem)\$"
	assert_status 0 outside man --warnings -l "$prefix/share/man/man1/extmemctl.1"
	assert_match "$out" ledger
	assert_eq "$err" ''
}

uninstall_removes_only_its_own()
{
	touch "$prefix"/{bin,lib,include/extmem}/other
	mv "$clone.gone" "$clone"
	bare_make uninstall PREFIX="$prefix"
	assert_eq "$(files "$prefix" | xargs)" './bin/other ./include/extmem/other ./lib/other'
}

tap_case "every part is installed" installs_every_part
tap_case "DESTDIR is only a stage" destdir_is_only_a_stage
# shellcheck disable=SC2088 # as zsh and dash pass it
tap_case "a PREFIX may start with ~" prefix_means '~/.local' /home/me/.local
tap_case "a PREFIX may be relative" prefix_means here "$clone/here"
tap_case "nothing names the clone" the_clone_can_go
tap_case "a C program runs with the shared library" c_program_runs
tap_case "a C program runs with the static library" c_program_runs -static --static
tap_case "Lua 5.4 stays flat" lua_runs lua5.4 5.4
tap_case "LuaJIT stays flat" lua_runs luajit 5.1
tap_case "Python stays flat" python_runs
tap_case '"extmemctl run" reaches every runtime' unmodified_programs_get_a_heap "$prefix/bin/extmemctl" run --
tap_case "the tool runs and has a man page" tool_runs_and_has_a_man_page
tap_case "uninstall removes only its own files" uninstall_removes_only_its_own
tap_done
