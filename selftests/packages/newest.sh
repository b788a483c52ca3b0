#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The packages under conda-forge's Node, Python, setuptools and auditwheel, and under npm 12.
. selftests/packages/minimal.sh

tools=${XDG_CACHE_HOME:-$HOME/.cache}/extmem/packaging-tools
node_path=$tools/bin:/usr/bin:/bin

set_up()
{
	make_dist DIST="$dist"
	new_root
	if [[ ! -e $tools/complete ]]; then
		rm -rf "$tools"
		micromamba create -qy -p "$tools" --override-channels -c conda-forge \
			nodejs=26 python=3.14 'setuptools>=84' pip wheel auditwheel
		PATH=$node_path npm install --global --silent --no-audit npm@12
		touch "$tools/complete"
	fi
	assert_match "$(PATH=$node_path npm --version)" '^12\.'
}

# npm_12_installs SETTING... PACKAGE
npm_12_installs()
{
	npm_install "$@"
	cp -r "$root"/programs/{meter.js,svg.js} "$tmp"
	cp -r "$root/programs/node_modules/@resvg" "$tmp/node_modules"
	excess -ge 320 outside env -C "$tmp" PATH="$node_path" node svg.js
	excess -le 128 outside env -C "$tmp" PATH="$node_path" node -r extmem/watch svg.js
}

npm_12_installs_the_file() { npm_12_installs "$dist/extmem-$version.tgz"; }
npm_12_builds_from_git() { npm_12_installs --allow-git=all "git+$(git_url)"; }

# setuptools_builds PACKAGE
setuptools_builds()
{
	outside CFLAGS=-O0 "$tools/bin/python" -m pip install --verbose --no-index --no-build-isolation \
		--no-cache-dir --target "$tmp" "$1" 2>&1 | tee "$tmp/log"
	assert_status 1 grep -E 'Deprecat|Warning' "$tmp/log"
	assert_flat '\w+' PYTHONPATH="$tmp" "$tools/bin/python" "$jobs/stream.py"
}

setuptools_builds_the_sdist() { setuptools_builds "$dist/extmem-$version.tar.gz"; }
setuptools_builds_from_git() { setuptools_builds "git+$(git_url)"; }

auditwheel_agrees_with_the_tag()
{
	local wheel=("$dist/extmem-$version"-*-manylinux_*_"$(uname -m)".whl) tag

	tag=${wheel[0]##*-}
	assert_match "$(outside "$tools/bin/auditwheel" show "${wheel[0]}" | xargs)" \
		"consistent with the following platform tag: ${tag%.whl}"
}

tap_run set_up npm_12_installs_the_file npm_12_builds_from_git setuptools_builds_the_sdist \
	setuptools_builds_from_git auditwheel_agrees_with_the_tag
