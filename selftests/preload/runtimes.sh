#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2016,SC2086
# The preload finds each runtime. The drivers are mocks that print "driver".
. selftests/preload/common.sh

python=/usr/bin/python3
unset NODE_OPTIONS LUA_INIT LUA_INIT_5_4

# The loader takes a plain path, but the drivers' folder needs every kind of quoting.
home=$tap_dir/$'it\'s "a" \\ b: ]] é'
mkdir -p "$home/extmem/node" "$tap_dir/bare"
cp "$preload" "$home"
cp "$preload" "$tap_dir/bare"
ln -s "$home/${preload##*/}" "$tap_dir"
for name in python lua5.{1,2,3,4} luajit; do
	cp "$built/mock_driver.so" "$home/extmem/$name.so"
done
echo 'console.log("driver")' >"$home/extmem/node/preloaded.js"
mocked=$tap_dir/${preload##*/}

run()
{
	LD_PRELOAD=$mocked "$@"
}

starts() { prints $'driver\nok' run "$@"; }
is_left_alone() { prints ok run "$@"; }

say_ok=(lua5.{1,2,3,4}' -e print"ok"' 'luajit -e print"ok"' 'node -p "ok"' "$python -c print('ok')")

each_runtime_starts_its_driver_unless_it_is_off_or_missing()
{
	for command in "${say_ok[@]}"; do
		starts $command
		EXTMEM_MODE=observe starts $command
		EXTMEM_MODE=$' Off\r' is_left_alone $command
		prints ok env LD_PRELOAD="$tap_dir/bare/${preload##*/}" $command
	done
}

other_programs_keep_their_environment()
{
	assert_eq "$(run env | grep -v '^LD_PRELOAD=' | sort)" "$(env | sort)"
}

python_starts_whatever_its_options()
{
	for option in -I -S -E -ISs -Xdev; do
		starts $python "$option" -c 'print("ok")'
	done
}

python_starts_in_a_venv_and_a_console_script()
{
	$python -m venv --without-pip "$tmp/venv"
	printf '#!%s\nprint("ok")\n' "$tmp/venv/bin/python" >"$tmp/script"
	chmod +x "$tmp/script"
	starts "$tmp/script"
}

python_starts_with_no_thread_of_ours()
{
	starts $python -c 'import os; print("ok" * len(os.listdir("/proc/self/task")))'
}

python_starts_behind_another_allocator()
{
	for first in $jemalloc $mimalloc; do
		prints $'driver\nok' env LD_PRELOAD="$first $mocked" $python -c \
			'kept = [str(n) for n in range(100000)]; print("ok")'
	done
}

python_ignores_a_driver_that_does_not_load()
{
	mkdir "$tmp/extmem"
	cp "$preload" "$tmp"
	echo damaged >"$tmp/extmem/python.so"
	prints ok env LD_PRELOAD="$tmp/${preload##*/}" $python -c 'print("ok")'
}

node_keeps_the_users_options()
{
	local show='const { NODE_OPTIONS: all, EXTMEM_NODE_OPTIONS_ADDED: ours } = process.env;
		`${all.startsWith(ours)} [${all.slice(ours.length)}] ${process.title}`'

	NODE_OPTIONS='--title "a b"' prints $'driver\ntrue [--title "a b"] a b' run node -p "$show"
	prints $'driver\ntrue [] node' run node -p "$show"
}

# The mock leaves the addition in place, as a Node that runs no script does.
node_does_not_inherit_the_addition()
{
	local child='child_process.execSync(process.argv[1]).toString().trim()'

	prints $'driver\ndriver\n1' run node -p "$child" \
		'node -p "String(process.env.NODE_OPTIONS.match(/--require/g).length)"'
	prints $'driver\nundefined' run node -p "$child" 'EXTMEM_MODE=off node -p process.env.NODE_OPTIONS'
}

node_is_left_alone_under_the_permission_model()
{
	local option=--permission

	node $option -e 0 2>/dev/null || option=--experimental-permission
	is_left_alone node --no-warnings $option -p '"ok"'
	is_left_alone node --title x "${option/l-p/l_p}" --no-warnings -p '"ok"'
	NODE_OPTIONS="--no-warnings $option" is_left_alone node -p '"ok"'
	echo 'console.log("ok")' >"$tmp/app.js"
	starts node "$tmp/app.js" $option
}

node_is_left_alone_with_a_snapshot()
{
	cd "$tmp"
	echo 'require("v8").startupSnapshot.setDeserializeMainFunction(() => console.log("ok"))' >app.js
	prints '' run node --build-snapshot app.js
	is_left_alone node --snapshot-blob snapshot.blob
}

node_still_takes_options_from_an_env_file()
{
	echo 'WORD=ok' >"$tmp/plain"
	echo 'NODE_OPTIONS=--title=ok' >"$tmp/options"
	starts node --env-file="$tmp/plain" -p process.env.WORD
	is_left_alone node --env-file="$tmp/options" -p process.title
	is_left_alone node --env-file "$tmp/options" -p process.title
}

# same_init LUA VARIABLE=VALUE...: but for the driver, all is as without the preload.
same_init()
{
	local status=0 plain script='print(x, os.getenv("LUA_INIT"), os.getenv("LUA_INIT_5_4"))'

	plain=$(env "${@:2}" "$1" -e "$script" 2>"$tmp/err") || status=$?
	assert_status "$status" run env "${@:2}" "$1" -e "$script"
	assert_eq "${out#driver}" "${plain:+$'\n'}$plain"
	tidy() { grep -v 'tail call' | sed 's/0x[0-9a-f]*//'; }
	assert_eq "$(tidy <<<"$err")" "$(tidy <"$tmp/err")"
}

lua_runs_the_users_init()
{
	cd "$tmp"
	printf '#!/bin/lua\nx = select("#", ...)\n' >"it's good"
	echo 'error("boom")' >raises
	echo 'x = = 1' >malformed
	same_init "$1"
	for init in '' 'x = 1 -- note' 'return' '(print)(2)' $'\nerror("boom")' 'error({})' 'x = = 1' \
		    "@it's good" @raises @malformed @missing; do
		same_init "$1" LUA_INIT="$init"
		same_init "$1" LUA_INIT='x = "other"' LUA_INIT_5_4="$init"
	done
}

lua_children_start_afresh()
{
	LUA_INIT='x = 1' prints $'driver\ndriver\nx = 1\nx = 1' run luajit -e \
		'os.execute("lua5.4 -e \"print(os.getenv[[LUA_INIT]])\"; printenv LUA_INIT")'
}

lua_is_left_alone_if_embedded_or_told_to_ignore_the_environment()
{
	local script='print(os.getenv("LUA_INIT") or os.getenv("LUA_INIT_5_4") or "ok")'

	cp "$(command -v luajit)" "$tmp/editor"
	for command in 'lua5.2 -E' 'lua5.4 -E' 'luajit -E' "$tmp/editor"; do
		is_left_alone $command -e "$script"
	done
}

for version in 5.1 5.2 5.3 5.4; do
	tap_case "Lua $version runs the user's init" lua_runs_the_users_init lua$version
done
tap_case "LuaJIT runs the user's init" lua_runs_the_users_init luajit
tap_run each_runtime_starts_its_driver_unless_it_is_off_or_missing other_programs_keep_their_environment \
	python_starts_whatever_its_options python_starts_in_a_venv_and_a_console_script \
	python_starts_with_no_thread_of_ours python_starts_behind_another_allocator \
	python_ignores_a_driver_that_does_not_load node_keeps_the_users_options \
	node_does_not_inherit_the_addition node_is_left_alone_under_the_permission_model \
	node_is_left_alone_with_a_snapshot node_still_takes_options_from_an_env_file lua_children_start_afresh \
	lua_is_left_alone_if_embedded_or_told_to_ignore_the_environment
