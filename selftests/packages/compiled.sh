#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# What this machine's compiler builds from a git URL or from source then runs in the minimal root.
. selftests/packages/minimal.sh

set_up()
{
	make_dist DIST="$dist"
	new_root
}

# pip_builds PACKAGE
pip_builds()
{
	pip_install "$1"
	test -d "$tmp/extmem-$version.dist-info"
	python_is_bounded
}

pip_builds_from_git() { pip_builds "git+$(git_url)"; }
pip_builds_the_sdist() { pip_builds "$dist/extmem-$version.tar.gz"; }

# shellcheck disable=SC2016 # Node expands it
npm_builds_from_git()
{
	npm_install "git+$(git_url)"
	node_is_bounded
	inside node --input-type=module -e 'import "extmem/watch"; import { getSize } from "extmem"; getSize({})'
	inside node -e 'fs.accessSync(`${require("extmem/headers")}/extmem/node.h`)'
	assert_eq "$(inside node -p 'require("extmem/package.json").version')" "$version"
}

npm_from_git_with_scripts_off_says_why_not()
{
	npm_install --ignore-scripts "git+$(git_url)"
	# Older versions of npm run "prepare" all the same.
	if [[ -d $tmp/node_modules/extmem/build ]]; then
		inside node -e 'require("extmem")'
		return
	fi
	assert_status 1 inside node -e 'require("extmem")'
	assert_match "$err" 'never compiled'
}

npm_compiles_where_nothing_is_ready_built()
{
	tar -xf "$dist/extmem-$version.tgz" -C "$tmp" --exclude=prebuilds
	tar -czf "$tmp/source.tgz" -C "$tmp" package
	npm_install "$tmp/source.tgz"
	node_is_bounded
}

a_clone_builds_the_tarball()
{
	git clone -q "$(git_url)" "$tmp/clone"
	outside PATH="$node_path" make -sC "$tmp/clone" -j"$(nproc)" CFLAGS=-O0 dist-tarball
	assert_eq "$(git -C "$tmp/clone" status --porcelain)" ''
	tar -xf "$tmp/clone/build/dist/$tarball" -C "$tmp"
	rm -rf "$tmp/clone"
	every_runtime_is_bounded extmem/bin/extmemctl run --
}

tap_run set_up pip_builds_from_git pip_builds_the_sdist npm_builds_from_git \
	npm_from_git_with_scripts_off_says_why_not npm_compiles_where_nothing_is_ready_built \
	a_clone_builds_the_tarball
