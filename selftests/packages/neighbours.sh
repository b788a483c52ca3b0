#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# A package shares its process with the program's own libraries, and with other releases of extmem.
. selftests/packages/minimal.sh

OTHER=99.0.0
other=$tap_dir/other
preload=LD_PRELOAD=/job/tarball/lib/libextmem-preload.so

set_up()
{
	make_dist
	new_root
	make_dist VERSION="$OTHER" DIST="$other" STAGE="$other/stage"
}

# This release's tarball, and the other release's wheel and npm package.
install_both()
{
	mkdir "$tmp/tarball"
	tar -xf "$dist/$tarball" -C "$tmp/tarball" --strip-components=1
	pip_install "$other/extmem-$OTHER"-*.whl
	npm_install --ignore-scripts "$other/extmem-$OTHER.tgz"
}

# In the build's own library, which links the system's libnl, the program's copy does get the calls.
the_programs_libnl_gets_no_call_of_ours()
{
	install_both
	cc -shared -fPIC -o "$tmp/own.so" "$jobs/own-libnl.c"
	assert_status 77 env LD_PRELOAD="$tmp/own.so" /usr/bin/python3 -c 'import extmem'
	inside env LD_PRELOAD=/job/own.so python3 -c 'import extmem'
	inside env LD_PRELOAD=/job/own.so node -e 'require("extmem")'
	is_bounded python3 photos.py env "$preload:/job/own.so" python3
}

our_libnl_gets_no_call_of_the_programs()
{
	install_both
	assert_eq "$(nm -D "$tmp/extmem/libextmem.so.0" | grep -E ' (ge)?nl|wrap')" ''
	outside PYTHONPATH="$tmp" python3 -c 'if True:
		import ctypes, os, sys
		sys.setdlopenflags(os.RTLD_NOW | os.RTLD_GLOBAL)
		import extmem
		process = ctypes.CDLL(None)
		assert hasattr(process, "extmem_api") and not hasattr(process, "nlmsg_alloc")
		assert ctypes.CDLL("libnl-3.so.200").nlmsg_alloc()'
}

the_tool_and_its_command_keep_their_own_libraries()
{
	install_both
	mkdir "$tmp/own"
	cc -shared -fPIC -o "$tmp/own/libnl-3.so.200" "$jobs/own-libnl.c"
	assert_status 0 inside env LD_LIBRARY_PATH=/job/own tarball/bin/extmemctl run -- \
		python3 -c 'import ctypes; ctypes.CDLL("libnl-3.so.200"); print(open("/proc/self/maps").read())'
	assert_match "$out" /job/own/libnl-3.so.200
	[[ $out != */extmem/tool/* ]] || fail "the command has loaded one of the tool's libraries"
}

# has_one_library COMMAND...: it prints its /proc/self/maps.
has_one_library()
{
	assert_eq "$(inside "$@" | grep -o '/.*/libextmem\.so.*' | sort -u | wc -l)" 1
}

a_wheel_works_under_another_releases_preload()
{
	install_both
	has_one_library env "$preload" python3 -c 'import extmem; print(open("/proc/self/maps").read())'
	assert_match "$(inside env "$preload" python3 <"$jobs/stream.py")" '^[1-5]?[0-9] '
	is_bounded python3 photos.py env "$preload" python3 -m extmem
}

an_npm_package_works_under_another_releases_preload()
{
	install_both
	has_one_library env "$preload" node -r extmem -p 'fs.readFileSync("/proc/self/maps", "utf8")'
	assert_match "$(inside env "$preload" node <libextmem/examples/frames.js)" '^peak [1-5]?[0-9] MiB'
	is_bounded node svg.js env "$preload" node -r extmem/watch
}

two_npm_packages_work_together()
{
	npm_install --ignore-scripts "extmem@file:$dist/extmem-$version.tgz" "other@file:$other/extmem-$OTHER.tgz"
	has_one_library node -r extmem -r other -p 'fs.readFileSync("/proc/self/maps", "utf8")'
	inside node -e 'const copies = [require("extmem"), require("other")];
		for (let i = 0; i < 7200; i++) for (const copy of copies) copy.setSize({}, 205 << 10);
		for (const copy of copies) assert(copy.stats().peakBytes < 64 << 20 && copy.stats().peakBytes > 0)'
	is_bounded node svg.js node -r extmem/watch -r other/watch
}

# The library of release 0.1.0 lacks calls that today's adapters need.
a_library_that_is_too_old_is_named()
{
	local old=$EXTMEM_BUILD/selftests/compat/0.1.0/build/lib/libextmem.so.0

	install_both
	assert_status 1 outside LD_PRELOAD="$old" PYTHONPATH="$tmp" python3 -c 'import extmem'
	assert_match "$err" "$old.*libextmem of an older release"
	assert_status 1 outside env -C "$tmp" PATH="$node_path" LD_PRELOAD="$old" node -e 'require("extmem")'
	assert_match "$err" "libextmem of an older release.*$old"
	assert_status 0 outside LD_PRELOAD="$tmp/tarball/lib/libextmem-preload.so:$old" python3 -c 'bytes(1 << 26)'
	assert_eq "$err" ''
}

tap_run set_up the_programs_libnl_gets_no_call_of_ours our_libnl_gets_no_call_of_the_programs \
	the_tool_and_its_command_keep_their_own_libraries a_wheel_works_under_another_releases_preload \
	an_npm_package_works_under_another_releases_preload two_npm_packages_work_together \
	a_library_that_is_too_old_is_named
