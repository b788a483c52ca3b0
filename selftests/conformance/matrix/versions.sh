#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# usage: versions.sh [PYTEST_OPTION...]
#
# The same build, on other versions of the runtimes; and on .NET, which Debian lacks.
. selftests/runtimes/common.sh

SUITES=(selftests/conformance/test_*.py selftests/harm/test_*.py)
given=("$@")

# from_conda_forge NAME PACKAGE: make that environment once, and print its folder.
from_conda_forge()
{
	local folder=${XDG_CACHE_HOME:-$HOME/.cache}/extmem/matrix/$1

	if [[ ! -d $folder/bin ]]; then
		command -v micromamba >/dev/null || fail "micromamba is needed to install $2"
		micromamba create -qy -p "$folder" --override-channels -c conda-forge "$2" >&2 || return
	fi
	echo "$folder"
}

# failures_of COMMAND...: of the TAP that it prints, keep what went wrong.
failures_of()
{
	"$@" | grep -v '^ok '
}

other_drivers()
{
	(cd selftests/conformance && /usr/bin/python3 -Bc \
		'import drivers; print(*drivers.DRIVERS.keys() - {"python"}, sep=" or ")')
}

# 3.13.0 and 3.14.0 count the threads at fork() differently from the releases after them.
on_python()
{
	TEST_PYTHON=$(from_conda_forge "py$1" "python=$1")/bin/python3
	export TEST_PYTHON
	failures_of selftests/conformance/pytest "${SUITES[@]}" \
		-k "not ($(other_drivers) or test_denied)" "${given[@]}"
}

on_node()
{
	TEST_NODE=$(from_conda_forge "node$1" "nodejs=$1")/bin/node
	# This node finds its libraries through /proc, which one test takes away.
	export TEST_NODE LD_LIBRARY_PATH=$LD_LIBRARY_PATH:${TEST_NODE%/bin/node}/lib
	failures_of selftests/conformance/pytest "${SUITES[@]}" -k node "${given[@]}"
}

on_java()
{
	TEST_JAVA=$(from_conda_forge "java$1" "openjdk=$1")/lib/jvm/bin/java
	export TEST_JAVA
	failures_of selftests/conformance/pytest selftests/conformance/test_*.py -k java "${given[@]}"
}

# build FILE VARIABLE=VALUE...: make everything, and that file of the suite's.
build()
{
	local out

	out=$(realpath --relative-base . "$EXTMEM_BUILD")
	make -s O="$out" "${@:2}" all "$out/selftests/conformance/$1"
}

on_go()
{
	build "subject-go$1" GO="$(from_conda_forge "go$1" "go-nocgo=$1")/bin/go" GO_NAME="subject-go$1"
	export TEST_GO_SUBJECT=$EXTMEM_BUILD/selftests/conformance/subject-go$1
	failures_of selftests/conformance/pytest selftests/conformance/test_*.py -k '[go or -go' "${given[@]}"
}

on_dotnet()
{
	build subject.dll DOTNET="$(selftests/field/packages dotnet)/lib/dotnet/dotnet"
	TEST_DOTNET=$(from_conda_forge "dotnet$1" "dotnet-runtime=$1")/lib/dotnet/dotnet
	export TEST_DOTNET
	failures_of selftests/conformance/pytest selftests/conformance/{test_*,matrix/starts}.py \
		selftests/harm/test_denied.py -k dotnet "${given[@]}"
}

on_ruby()
{
	TEST_RUBY=$(from_conda_forge "ruby$1" "ruby=$1")/bin/ruby
	export TEST_RUBY
	failures_of selftests/conformance/pytest selftests/conformance/test_*.py -k ruby "${given[@]}"
}

on_r()
{
	TEST_R=$(from_conda_forge "r$1" "r-base=$1")/bin/Rscript
	export TEST_R
	failures_of selftests/conformance/pytest selftests/conformance/{,scripting/}test_*.py \
		-k '[r] or [r- or -r-' "${given[@]}"
}

# This PHP has no FFI for the subject, so it runs a real program. Debian's driver leaves it alone.
on_php()
{
	local bin own=$EXTMEM_BUILD/php$1 program=selftests/field/programs/feeds.php

	bin=$(from_conda_forge "php$1" "php=$1")/bin
	make -s O="$own" PHP_CONFIG="$bin/php-config" \
		"$own"/lib/{extmem/php.so,extmem/libextmem.so.0,libextmem-preload.so}
	excess -ge 512 extmemctl run "$bin/php" "$program"
	excess -le 128 env LD_PRELOAD="$own/lib/libextmem-preload.so" "$bin/php" "$program"
}

for version in 3.12 3.13.0 3.14.0 3.15; do
	tap_case "Python $version" on_python $version
done
tap_case 'Node 24' on_node 24
tap_case 'Java 25' on_java 25
tap_case 'Go 1.26' on_go 1.26
tap_case '.NET 8' on_dotnet 8
tap_case '.NET 10' on_dotnet 10
tap_case 'Ruby 3.3' on_ruby 3.3
tap_case 'Ruby 4.0' on_ruby 4.0
tap_case 'R 4.6' on_r 4.6
tap_case 'PHP 8.5' on_php 8.5
tap_done
