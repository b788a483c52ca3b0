#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The runner lets no broken test pass.
. selftests/tap.sh

# judged SUITE STATUS COUNT REGEX SCRIPT [SECONDS]
judged()
{
	printf '#!/bin/bash\n%s\n' "$5" >"$tmp/test"
	chmod +x "$tmp/test"
	assert_status "$2" selftests/runner/run "$tmp/logs" "@$1" "$tmp/test=${6:-60}"
	assert_eq "${out##*$'\n'}" "$3"
	assert_match "$out" "$4"
}

gone() { [[ ! -e /proc/$1 || $(<"/proc/$1/status") == *zombie* ]]; }

leftover_process_is_killed()
{
	judged host 0 '1 passed, 0 failed' ^ok "sleep 600 & echo \$! >$tmp/pid; echo 1..1; echo ok 1"
	wait_for 10 gone "$(<"$tmp/pid")"
}

# Each waits for the other, and the third fails.
pairs_run_side_by_side()
{
	cat >"$tmp/meet" <<-'END'
		#!/bin/bash
		touch "$0.came"
		until [[ -e ${0%/*}/a.came && -e ${0%/*}/b.came ]]; do sleep 0.01; done
		[[ $0 != */c ]] || printf 'not '
		printf 'ok 1\n1..1\n'
	END
	for name in a b c; do
		install "$tmp/meet" "$tmp/$name"
	done
	assert_status 1 selftests/runner/run "$tmp/logs" @pairs "$tmp"/{a,b,c}=30
	assert_eq "${out##*$'\n'}" '2 passed, 1 failed'
}

nothing_selected()
{
	assert_status 1 selftests/runner/run "$tmp/logs" @host @6.1
	assert_match "$out" 'no test was selected'
}

tap_case "passes are counted" judged host 0 '2 passed, 0 failed' ^ok \
	'echo ok 1; echo "  ok 1 nested"; echo ok 2; printf 1..2'
tap_case "a failure is shown with its cause" judged host 1 '1 passed, 1 failed' 'because.*not ok 2 b' \
	'echo 1..2; echo ok 1; echo "# because" >&2; echo not ok 2 b'
tap_case "failures are listed again at the end" judged host 1 '0 passed, 1 failed' 'What failed:.*not ok 1 a' \
	'echo 1..1; echo not ok 1 a'
tap_case "no plan" judged host 1 '1 passed, 1 failed' 'no plan' 'echo ok 1'
tap_case "too few results" judged host 1 '1 passed, 1 failed' 'planned 2' 'echo 1..2; echo ok 1'
tap_case "an empty plan" judged host 1 '0 passed, 1 failed' 'tested nothing' 'echo "1..0 # SKIP"'
tap_case "an exit status" judged host 1 '1 passed, 1 failed' 'status 3' 'echo 1..1; echo ok 1; exit 3'
tap_case "a crash" judged host 1 '1 passed, 1 failed' 'signal 9' 'echo 1..1; echo ok 1; kill -9 $$'
tap_case "a hang" judged host 1 '0 passed, 1 failed' 'timed out' 'sleep 600' 1
tap_case "a skip on the host is shown" judged host 0 '1 passed, 0 failed' '1 skipped' \
	'echo 1..2; echo ok 1; echo "ok 2 # SKIP"'
tap_case "a skip elsewhere fails" judged vm 1 '1 passed, 1 failed' 'a skip fails' \
	'echo 1..2; echo ok 1; echo "ok 2 # SKIP"'
tap_case "tap.sh stops a case at its first error" judged host 1 '1 passed, 1 failed' 'failed: false' \
	'. selftests/tap.sh; a() { false; true; }; b() { true; }; tap_run a b'
tap_case "a leftover process is killed" leftover_process_is_killed
tap_case "pairs run side by side" pairs_run_side_by_side
tap_case "an empty selection fails" nothing_selected
tap_done
