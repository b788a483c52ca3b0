#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# "make deb", and then its packages in a guest.
. selftests/tap.sh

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

lintian_finds_no_error_or_warning()
{
	lintian --allow-root --fail-on error,warning "$debs"/*.changes
}

# DKMS hooks into the kernel's packages, so it is installed only in the guest.
they_work_in_a_guest()
{
	(cd "$tmp" && apt-get -q download dkms lsb-release)
	selftests/vm/run --kernel 6.1 --no-module --timeout 2400 -- \
		selftests/packages/deb-guest.sh "$(selftests/vm/cache 6.1)" "$tmp"/*.deb "$debs"/*.deb
}

tap_run make_deb_gives_seven_packages_of_this_version only_libextmem0_has_the_library \
	lintian_finds_no_error_or_warning they_work_in_a_guest
