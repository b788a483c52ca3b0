# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# For tests that run real programs in a minimal root, which sees nothing of the checkout.
. selftests/packages/common.sh

root=$tap_dir/root
# shellcheck disable=SC2034
tarball=extmem-$version-linux-$(uname -m)-glibc.tar.gz

# The programs are in /programs, and the files of "make dist" in /dist.
new_root()
{
	local archive modules

	archive=$(selftests/packages/root)
	modules=$(selftests/field/packages npm)/node_modules
	rm -rf "$root"
	mkdir -p "$root"/{dist,programs/node_modules,job}
	tar -xf "$archive" -C "$root" --no-same-owner
	cp selftests/field/programs/{meter.*,photos.py,queries.lua,svg.js} "$root/programs"
	cp -r "$modules/@resvg" "$root/programs/node_modules"
	[[ ! -d $dist ]] || find "$dist" -maxdepth 1 -type f -exec cp -t "$root/dist" {} +
}

# inside COMMAND...: as nobody, with no network. It starts in /job, which is $tmp.
inside()
{
	bwrap --unshare-all --uid 65534 --gid 65534 --die-with-parent --ro-bind "$root" / --proc /proc \
		--dev /dev --tmpfs /tmp --bind "$tmp" /job --chdir /job --clearenv --setenv HOME /job \
		--setenv PATH /usr/local/bin:/usr/bin --setenv LUA_PATH '/programs/?.lua;;' "$@"
}

# is_bounded INTERPRETER PROGRAM COMMAND...: the program runs away under the interpreter alone,
# and under the command stays within 64 MiB of what it takes when it collects by hand.
is_bounded()
{
	local floor program=/programs/$2 by_hand=(env FORCE_GC=1 "$1")

	[[ $1 != node ]] || by_hand+=(--expose-gc)
	excess -le 100 inside "${by_hand[@]}" "$program"
	floor=${BASH_REMATCH[1]}
	excess -ge $((floor + 256)) inside "$1" "$program"
	excess -le $((floor + 64)) inside "${@:3}" "$program"
}

# every_runtime_is_bounded WRAPPER...
every_runtime_is_bounded()
{
	is_bounded python3 photos.py "$@" python3
	is_bounded node svg.js "$@" node
	is_bounded lua5.4 queries.lua "$@" lua5.4
}

# For a package that is installed in $tmp.
python_is_bounded() { is_bounded python3 photos.py python3 -m extmem; }
node_is_bounded() { is_bounded node svg.js node -r extmem/watch; }
