#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
. selftests/runtimes/common.sh

# NumPy belongs to Debian's Python, which also shows that the ABI is stable.
python=/usr/bin/python3
stream=selftests/runtimes/python/stream.py

# same_with_watch SOURCE: the output, the error output and the exit status.
same_with_watch()
{
	local status=0 plain

	echo "$1" >"$tmp/app.py"
	cd "$tmp"
	plain=$($python app.py one 'two words' -m 2>plain.err) || status=$?
	assert_status "$status" "$python" -m extmem app.py one 'two words' -m
	assert_eq "$out" "$plain"
	assert_eq "$err" "$(<plain.err)"
}

watch_mode_runs_modules_and_commands()
{
	assert_status 0 "$python" -m extmem -m platform
	assert_match "$out" ^Linux
	assert_status 3 "$python" -m extmem -c 'import sys; print(sys.argv, __name__); sys.exit(3)' x
	assert_eq "$out" "['-c', 'x'] __main__"
	assert_status 2 "$python" -m extmem "$tmp/missing.py"
	assert_match "$err" "can't open file .*missing.py"
}

tap_case 'control' excess -ge 100 $python $stream uncharged
tap_case 'cycles' excess -le 64 $python $stream set_size
tap_case 'control: held, big heap' excess -ge 1000 $python $stream uncharged held big
tap_case 'held, big heap' excess -le 200 $python $stream set_size held big
tap_case 'NumPy: control' excess -ge 1000 $python $stream numpy
tap_case 'NumPy: watch' excess -lt 200 $python -m extmem $stream numpy
tap_case 'watch: 1 GiB is needed' needs_a_gibibyte $python -m extmem $stream keep
tap_case 'watch: arguments and __main__' same_with_watch 'import atexit, sys, __main__
atexit.register(lambda: print(sys.modules["__main__"] is __main__, __main__.__file__))
print(sys.argv, sys.path[0], __name__, __spec__, sorted(globals())); sys.exit(7)'
tap_case 'watch: an exception' same_with_watch 'def f(): 1 / 0
f()'
tap_case 'watch: a signal' same_with_watch 'import os, time; os.kill(os.getpid(), 15); time.sleep(20)'
tap_case 'watch: multiprocessing' same_with_watch 'import multiprocessing as m
def f(x): return x + 1
if __name__ == "__main__":
    for how in "fork", "spawn":
        with m.get_context(how).Pool(1) as pool: print(pool.map(f, [1]))'
tap_case 'watch: idle' is_not_woken $python -m extmem -c 'print(flush=True); input()'
tap_run watch_mode_runs_modules_and_commands
