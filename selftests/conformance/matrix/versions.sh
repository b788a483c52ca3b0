#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# usage: versions.sh [PYTEST_OPTION...]
#
# The same build, on other versions of Python, Node and Java; and on .NET, which Debian lacks.
. selftests/tap.sh

SUITES=(selftests/conformance/test_*.py selftests/harm/test_*.py)
options=("$@")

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
		-k "not ($(other_drivers) or test_denied)" "${options[@]}"
}

on_node()
{
	TEST_NODE=$(from_conda_forge "node$1" "nodejs=$1")/bin/node
	export TEST_NODE
	failures_of selftests/conformance/pytest "${SUITES[@]}" -k node "${options[@]}"
}

on_java()
{
	TEST_JAVA=$(from_conda_forge "java$1" "openjdk=$1")/lib/jvm/bin/java
	export TEST_JAVA
	failures_of selftests/conformance/pytest selftests/conformance/test_*.py -k java "${options[@]}"
}

on_dotnet()
{
	local sdk subject=$EXTMEM_BUILD/selftests/conformance/subject.dll

	sdk=$(selftests/field/packages dotnet)
	make -s O="$(realpath --relative-base . "$EXTMEM_BUILD")" DOTNET="$sdk/lib/dotnet/dotnet" \
		all "$(realpath -m --relative-base . "$subject")"
	TEST_DOTNET=$(from_conda_forge "dotnet$1" "dotnet-runtime=$1")/lib/dotnet/dotnet
	export TEST_DOTNET
	failures_of selftests/conformance/pytest selftests/conformance/{test_*,matrix/starts}.py \
		selftests/harm/test_denied.py -k dotnet "${options[@]}"
}

for version in 3.12 3.13.0 3.14.0 3.15; do
	tap_case "Python $version" on_python $version
done
tap_case 'Node 24' on_node 24
tap_case 'Java 25' on_java 25
tap_case '.NET 8' on_dotnet 8
tap_case '.NET 10' on_dotnet 10
tap_done
