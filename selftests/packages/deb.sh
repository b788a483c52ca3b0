#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# "make deb", and then its packages in a guest.
. selftests/packages/minimal.sh

debs=$EXTMEM_BUILD/deb

make_deb_gives_seven_packages_of_this_version()
{
	env -u MAKEFLAGS make deb O="$EXTMEM_BUILD"
	assert_eq "$(cd "$debs" && printf '%s\n' *_"$(pkg-config --modversion extmem)"_*.deb |
		sed '/-dbgsym_/d; s/_.*//' | LC_ALL=C sort | xargs)" \
		'extmem-dkms extmemctl libextmem-dev libextmem-preload libextmem0 lua-extmem python3-extmem'
}

only_libextmem0_has_the_library()
{
	local package

	for package in libextmem-preload lua-extmem python3-extmem; do
		assert_match "$(dpkg-deb --field "$debs/$package"_*.deb Depends)" 'libextmem0 \(= '
		dpkg-deb --contents "$debs/$package"_*.deb >>"$tmp/files"
	done
	assert_status 1 grep libextmem.so "$tmp/files"
}

# Debian has neither .NET nor a free-threaded Python, whose drivers "make test-matrix" builds here.
the_preload_package_has_every_driver()
{
	dpkg -x "$debs"/libextmem-preload_*.deb "$tmp"
	diff <(cd "$EXTMEM_BUILD/lib/extmem" &&
		find . -type f ! -iname '*dotnet*' ! -name '*.dll' ! -name 'python*t.so' | sort) \
		<(cd "$tmp"/usr/lib/*/extmem && find . -type f | sort)
}

no_two_packages_have_the_same_file()
{
	local deb

	assert_eq "$(for deb in "$debs"/*.deb; do dpkg --fsys-tarfile "$deb" | tar -t; done |
		grep -v '/$' | sort | uniq -d)" ''
}

lintian_finds_no_error_or_warning()
{
	lintian --allow-root --fail-on error,warning "$debs"/*.changes
}

# Unlike the other packages, these depend on Debian's libnl.
preload_and_drivers_keep_programs_bounded()
{
	new_root
	(cd "$tmp" && apt-get -q download libnl-3-200 libnl-genl-3-200)
	cp "$debs"/{libextmem0,libextmem-preload}_*.deb "$tmp"
	bwrap --unshare-all --uid 0 --gid 0 --bind "$root" / --proc /proc --dev /dev --bind "$tmp" /tmp \
		--clearenv --setenv PATH /usr/sbin:/usr/bin sh -c 'dpkg -i /tmp/*.deb'
	every_runtime_is_bounded env LD_PRELOAD=libextmem-preload.so
}

# DKMS hooks into the kernel's packages, so it is installed only in the guest.
they_work_in_a_guest()
{
	(cd "$tmp" && apt-get -q download dkms lsb-release)
	selftests/vm/run --kernel 6.1 --no-module --timeout 2400 -- \
		selftests/packages/deb-guest.sh "$(selftests/vm/cache 6.1)" "$tmp"/*.deb "$debs"/*.deb
}

tap_run make_deb_gives_seven_packages_of_this_version only_libextmem0_has_the_library \
	the_preload_package_has_every_driver no_two_packages_have_the_same_file lintian_finds_no_error_or_warning \
	preload_and_drivers_keep_programs_bounded they_work_in_a_guest
