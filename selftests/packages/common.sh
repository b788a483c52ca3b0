# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034
# What the tests of installed copies share.
. selftests/runtimes/common.sh

top=$PWD
jobs=$top/selftests/packages
dist=$EXTMEM_BUILD/dist
version=$(pkg-config --modversion extmem)
node_path=$(dirname "$(realpath "$(command -v node)")"):/usr/bin:/bin

# make_dist [SETTING...]
make_dist()
{
	env -u MAKEFLAGS make -sj"$(nproc)" dist O="$EXTMEM_BUILD" "$@"
}

# Print the URL of a repository that has the tree as it stands, committed or not.
git_url()
{
	local git=(git --git-dir "$tap_dir/extmem.git" --work-tree "$top"
		   -c user.name=test -c user.email=test@localhost -c commit.gpgsign=false)

	if [[ ! -d $tap_dir/extmem.git ]]; then
		git init -q --bare "$tap_dir/extmem.git"
		echo "${EXTMEM_BUILD#"$top"}/" >"$tap_dir/exclude"
		"${git[@]}" -c core.excludesFile="$tap_dir/exclude" add -A
		"${git[@]}" commit -qm tree
	fi
	echo "file://$tap_dir/extmem.git"
}

# npm_install [OPTION...] PACKAGE...: into $tmp, with this machine's Node and compiler.
npm_install()
{
	[[ -e $tmp/package.json ]] || echo '{}' >"$tmp/package.json"
	outside env -C "$tmp" PATH="$node_path" HOME="$tmp" CFLAGS=-O0 \
		npm install --offline --no-audit --no-update-notifier "$@"
}

# pip_install PACKAGE: likewise.
pip_install()
{
	outside CFLAGS=-O0 /usr/bin/python3 -m pip install --no-index --no-build-isolation --no-cache-dir \
		--target "$tmp" "$1"
}

# Run a command as somebody who has never seen the build.
outside()
{
	env -i -C / PATH=/usr/sbin:/usr/bin:/sbin:/bin EXTMEM_LEDGER="${EXTMEM_LEDGER-}" "$@"
}

# assert_flat MODE COMMAND...: one of the stream programs stays small, in that mode.
assert_flat()
{
	local mode=$1 result

	shift
	result=$(outside "$@")
	assert_match "$result" "^[0-9]+ $mode\$"
	((${result% *} <= 64)) || fail "'$*' held ${result% *} MiB"
}

# assert_loads LIBRARY COMMAND...: the command prints its /proc/self/maps, which has that libextmem alone.
assert_loads()
{
	assert_eq "$(outside "${@:2}" | grep -o '/.*/libextmem\.so.*' | sort -u)" "$(realpath "$1")"
}

# unmodified_programs_get_a_heap WRAPPER...: each runtime does, under that command.
unmodified_programs_get_a_heap()
{
	local ledger=EXTMEM_LEDGER=$tmp/ledger lua

	for lua in lua5.4 luajit; do
		outside "$ledger" "$@" "$lua" -e 'print(1)'
	done
	# A short, small Python script never gets one.
	outside "$ledger" "$@" python3 -c 'import time
while "memfd:extmem" not in open("/proc/self/maps").read(): time.sleep(0.01)'
	outside "$ledger" "$@" "$(realpath "$(command -v node)")" -p 1
	assert_eq "$(grep ' heaps=1 ' "$tmp/ledger" | sed 's/.* comm=//' | xargs)" 'lua5.4 luajit python3 node'
}

# frame_module VERSION: put the binding that stream.lua needs, and nothing else, in $tmp.
frame_module()
{
	cp "$EXTMEM_BUILD/lua/$1/frame.so" "$tmp"
}
