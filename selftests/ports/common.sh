# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# What the tests of the ports share. Set $port before sourcing this.
. selftests/tap.sh

# shellcheck disable=SC2154
build=$EXTMEM_BUILD/$port
exec {notes}>&1

# port_make GOAL...
port_make()
{
	selftests/ports/make "$port" -sj"$(nproc)" O="$build" "$@"
}

# Run what tests.mk lists for the port. PORT_TESTS chooses among those, as TESTS does.
run_port_tests()
{
	local args

	port_make "$build/$port.args" TESTS="${PORT_TESTS-}"
	read -ra args <"$build/$port.args"
	unset LD_LIBRARY_PATH LUA_{,C}PATH{,_5_4} NODE_PATH PYTHONPATH
	# shellcheck source=selftests/env.sh.in
	. "$build/env.sh"
	selftests/runner/run "$build/test-logs" "${args[@]}" | tee "$tmp/results"
	sed 's/^/# /' "$tmp/results" >&"$notes"
}
