#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# usage: [PLATFORMS=REGEX] versions.sh [PYTEST_OPTION...]
#
# The same build, on each version of each runtime. A case is called "PLATFORM: TESTS", in the
# words of the table in Documentation/platforms.rst, which table.py compares with the results.
. selftests/runtimes/common.sh

given=("$@")

# from_conda_forge NAME PACKAGE...: make that environment once, and print its folder.
from_conda_forge()
{
	local folder=${XDG_CACHE_HOME:-$HOME/.cache}/extmem/matrix/$1

	if [[ ! -d $folder/conda-meta ]]; then
		command -v micromamba >/dev/null || fail "micromamba is needed to install $2"
		micromamba create -qy -p "$folder" --override-channels -c conda-forge "${@:2}" >&2 || return
	fi
	echo "$folder"
}

# build FILE VARIABLE=VALUE...: make everything, and that file of the tests'.
build()
{
	local out

	out=$(realpath --relative-base . "$EXTMEM_BUILD")
	make -s O="$out" "${@:2}" all "$out/selftests/$1"
}

# is_version VERSION COMMAND...: the command says so, and the table cannot name another.
is_version()
{
	assert_match "$("${@:2}" 2>&1)" "(^|[^0-9.])${1//./\\.}[^0-9]"
}

# --- Each of these takes a version and where it is from, and has the tests use that runtime.

use_python()
{
	local version=${1%t} kind='' packages

	packages=("python=$version")
	[[ $1 != *t ]] || kind=free-threading packages+=(python-freethreading)
	export TEST_PYTHON=/usr/bin/python3
	[[ $2 == Debian ]] || TEST_PYTHON=$(from_conda_forge "py$1" "${packages[@]}")/bin/python3
	is_version "$version" "$TEST_PYTHON" -VV
	assert_eq "$("$TEST_PYTHON" -VV | grep -o free-threading)" "$kind"
	[[ -z $kind ]] || build "runtimes/python/binding$("$TEST_PYTHON-config" --extension-suffix)" \
		FREE_THREADED_PYTHONS="$TEST_PYTHON"
}

use_node()
{
	TEST_NODE=$(from_conda_forge "node$1" "nodejs=$1")/bin/node
	# This node finds its libraries through /proc, which one test takes away.
	export TEST_NODE LD_LIBRARY_PATH=$LD_LIBRARY_PATH:${TEST_NODE%/bin/node}/lib
	is_version "$1" "$TEST_NODE" -p process.versions.node
}

use_lua()
{
	export TEST_LUA=lua$1
	is_version "$1" "$TEST_LUA" -v
}

use_luajit()
{
	is_version "$1" luajit -v
}

use_java()
{
	export TEST_JAVA=java
	[[ $2 == Debian ]] || TEST_JAVA=$(from_conda_forge "java$1" "openjdk=$1")/lib/jvm/bin/java
	is_version "$1" "$TEST_JAVA" --version
}

use_ruby()
{
	export TEST_RUBY=ruby
	[[ $2 == Debian ]] || TEST_RUBY=$(from_conda_forge "ruby$1" "ruby=$1")/bin/ruby
	is_version "$1" "$TEST_RUBY" -v
}

use_go()
{
	local go=go

	if [[ $2 != Debian ]]; then
		go=$(from_conda_forge "go$1" "go-nocgo=$1")/bin/go
		build "conformance/subject-go$1" GO="$go" GO_NAME="subject-go$1"
		export TEST_GO_SUBJECT=$EXTMEM_BUILD/selftests/conformance/subject-go$1
	fi
	is_version "$1" "$go" version
}

use_dotnet()
{
	build conformance/subject.dll DOTNET="$(selftests/field/packages dotnet)/lib/dotnet/dotnet"
	TEST_DOTNET=$(from_conda_forge "dotnet$1" "dotnet-runtime=$1")/lib/dotnet/dotnet
	export TEST_DOTNET
	is_version "$1" "$TEST_DOTNET" --list-runtimes
}

use_r()
{
	export TEST_R=Rscript
	[[ $2 == Debian ]] || TEST_R=$(from_conda_forge "r$1" "r-base=$1")/bin/Rscript
	is_version "$1" "$TEST_R" --version
}

use_gjs()
{
	export TEST_GJS=gjs
	is_version "$1" gjs --version
}

use_php()
{
	php=php
	[[ $2 == Debian ]] || php=$(from_conda_forge "php$1" "php=$1")/bin/php
	is_version "$1" "$php" -v
}

use_gvisor()
{
	is_version "$1" runsc --version
}

# --- The tests, of the driver in $driver.

# results_of COMMAND...: of the TAP that it prints, keep what went wrong and the count.
results_of()
{
	"$@" | tee "$tmp/tap" | grep -v '^ok '
	echo "# $(grep -v '# SKIP' "$tmp/tap" | grep -c '^ok ') passed" >&"$notes"
}

suite()
{
	results_of selftests/conformance/pytest --driver "$driver" "$@" "${given[@]}"
}

test_api() { TEST_LUA=${TEST_LUA-luajit} results_of "selftests/runtimes/${driver%jit}/api.sh"; }
test_conformance() { suite selftests/conformance/{,scripting/}test_*.py; }
test_denied() { suite selftests/harm/test_denied.py; }
test_starts() { suite selftests/conformance/matrix/starts.py; }
test_sandbox() { results_of selftests/conformance/pytest selftests/harm/gvisor.py "${given[@]}"; }
test_parallel() { suite selftests/harm/free_threaded.py; }

# Without a GIL, one program's two threads keep two CPUs busy.
test_harm()
{
	local at_once=2

	[[ $version != *t ]] || at_once=1
	suite -n "$at_once" selftests/harm/test_{programs,scripts}.py
}

# In a new environment, whose Python cannot see the build.
test_wheel()
{
	local frames=$PWD/libextmem/examples/frames.py

	build runtimes/python/binding.abi3.so dist-wheel DIST="$tmp/dist" FREE_THREADED_PYTHONS="$TEST_PYTHON"
	cd "$tmp"
	unset PYTHONPATH LD_LIBRARY_PATH
	"$TEST_PYTHON" -m venv venv
	venv/bin/pip install --no-index --only-binary :all: --find-links dist extmem
	venv/bin/python -W error "$frames"
}

# conda-forge's PHP has no FFI for the subject, so it runs a real program. Debian's driver leaves it alone.
test_program()
{
	local own=$EXTMEM_BUILD/php$version program=selftests/field/programs/feeds.php

	make -s O="$own" PHP_CONFIG="$php-config" \
		"$own"/lib/{extmem/php.so,extmem/libextmem.so.0,libextmem-preload.so}
	excess -ge 512 extmemctl run "$php" "$program"
	excess -le 128 env LD_PRELOAD="$own/lib/libextmem-preload.so" "$php" "$program"
}

one_case()
{
	"use_$driver" "$version" "$from"
	"test_$1"
}

# platform NAME DRIVER VERSION FROM TESTS...
platform()
{
	local name="$1 $3" driver=$2 version=$3 from=$4 tests

	for tests in "${@:5}"; do
		[[ ! "$name: $tests" =~ ${PLATFORMS:-.} ]] || tap_case "$name, $from: $tests" one_case "$tests"
	done
}

platform Python python 3.11 Debian api conformance harm
# 3.13.0 and 3.14.0 count the threads at fork() differently from the releases after them.
for each in 3.12 3.13.0 3.14.0 3.15; do
	platform Python python $each conda-forge api conformance harm
done
platform Python python 3.13t conda-forge api conformance harm parallel
platform Python python 3.14t conda-forge api conformance harm parallel denied wheel
for each in 20 24 26; do
	platform Node node $each conda-forge api conformance harm denied
done
for each in 5.1 5.2 5.3 5.4; do
	platform Lua lua $each Debian api conformance harm
done
platform LuaJIT luajit 2.1 Debian api conformance harm
platform OpenJDK java 17 Debian conformance
platform OpenJDK java 25 conda-forge conformance
platform Ruby ruby 3.1 Debian conformance
platform Ruby ruby 3.3 conda-forge conformance
platform Ruby ruby 4.0 conda-forge conformance
platform Go go 1.19 Debian conformance
platform Go go 1.26 conda-forge conformance
platform .NET dotnet 8 conda-forge conformance denied starts
platform .NET dotnet 10 conda-forge conformance denied starts
platform PHP php 8.2 Debian conformance
platform PHP php 8.5 conda-forge program
platform R r 4.2 Debian conformance denied starts
platform R r 4.6 conda-forge conformance
platform gjs gjs 1.74 Debian conformance denied starts
platform gVisor gvisor 20221219 Debian sandbox
tap_done
