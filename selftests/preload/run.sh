#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck disable=SC2016
# extmemctl run
. selftests/preload/common.sh

preload=$(realpath "$preload")

the_command_takes_the_tools_place()
{
	extmemctl run sh -c 'echo $$' >"$tmp/pid" &
	wait $!
	assert_eq "$(<"$tmp/pid")" $!
	prints '[a b][][--help][--]' extmemctl run -- printf '[%s]' 'a b' '' --help --
	prints --observe extmemctl run echo --observe
	assert_status 42 extmemctl run sh -c 'exit 42'
	assert_status 143 extmemctl run sh -c 'kill $$'
	prints "$(grep '^Sig[BI]' /proc/self/status)" extmemctl run grep '^Sig[BI]' /proc/self/status
	prints "$(ls /proc/self/fd)" extmemctl run ls /proc/self/fd
}

descendants_in_other_folders_have_the_preload()
{
	cd "$EXTMEM_BUILD"
	prints '' bin/extmemctl run sh -c 'cd / && grep -q libextmem-preload /proc/self/maps'
}

the_users_preloads_stay_and_ours_is_added_once()
{
	LD_PRELOAD="libm.so.6 $preload:$jemalloc" prints "$preload:libm.so.6:$jemalloc" \
		extmemctl run extmemctl run printenv LD_PRELOAD
	ASAN_OPTIONS=a=1 prints verify_asan_link_order=0:a=1 extmemctl run extmemctl run printenv ASAN_OPTIONS
}

options_become_settings()
{
	prints $'1610612736\nobserve' extmemctl run --budget '1.5 GiB' --observe printenv EXTMEM_BUDGET EXTMEM_MODE
	assert_status 2 extmemctl run --budget lots true
	assert_match "$err" "--budget takes a size .*'lots'"
	assert_status 2 extmemctl run --observe
	assert_match "$err" 'which command'
}

failures_have_a_shells_status()
{
	assert_status 127 extmemctl run no-such-command
	assert_eq "$err" 'extmemctl: no-such-command: command not found'
	assert_status 127 extmemctl run ''
	assert_status 126 extmemctl run "$tmp"
	echo '#!/no/such/interpreter' >"$tmp/script"
	assert_status 126 extmemctl run "$tmp/script"
	assert_match "$err" 'Permission denied'
	chmod +x "$tmp/script"
	assert_status 127 extmemctl run "$tmp/script"
	assert_match "$err" 'its interpreter or loader was not found'
	echo 'echo no first line' >"$tmp/script"
	prints 'no first line' extmemctl run "$tmp/script"
}

a_static_command_is_explained_and_runs()
{
	cc -D_GNU_SOURCE -static-pie -o "$tmp/static" selftests/preload/child.c
	assert_status 0 extmemctl run "$tmp/static"
	assert_eq "$out" ran
	assert_match "$err" "runs without extmem: $tmp/static is statically linked"
	for line in "$tmp/static" '/usr/bin/env -S A=1 static'; do
		echo "#!$line" >"$tmp/script"
		chmod +x "$tmp/script"
		PATH=$tmp:$PATH assert_status 0 extmemctl run script
		assert_match "$err" "its interpreter $tmp/static is statically linked"
	done
}

# install_in FOLDER
install_in()
{
	install -D -t "$1/bin" "$EXTMEM_BUILD/bin/extmemctl"
	install -D -t "$1/lib" "$preload"
}

a_folder_with_blanks_and_colons_works()
{
	local folder="$tmp/my tools: 1"

	install_in "$folder"
	for _ in first second; do
		XDG_CACHE_HOME=$tmp/cache prints '' "$folder/bin/extmemctl" run \
			grep -qF "$folder/lib/" /proc/self/maps
	done
	XDG_CACHE_HOME=$folder XDG_RUNTIME_DIR='' assert_status 3 "$folder/bin/extmemctl" run true
	assert_match "$err" 'cannot hold a blank.*XDG_CACHE_HOME'
}

a_lone_copy_of_the_tool_asks_the_loader()
{
	install_in "$tmp"
	mv "$tmp/lib" "$tmp/elsewhere"
	LD_LIBRARY_PATH=$tmp/elsewhere:$LD_LIBRARY_PATH prints "$tmp/elsewhere/${preload##*/}" \
		"$tmp/bin/extmemctl" run printenv LD_PRELOAD
}

# privileged REASON COMMAND...: the command gives a copy of echo its privilege.
privileged()
{
	mount -t tmpfs privileged "$tmp"
	trap 'umount "$tmp"' EXIT
	cp /bin/echo "$tmp"
	"${@:2}" "$tmp/echo"
	prints ran extmemctl run "$tmp/echo" ran
	assert_status 0 setpriv --reuid nobody --regid nogroup --clear-groups extmemctl run "$tmp/echo" ran
	assert_eq "$out" ran
	assert_match "$err" "runs without extmem: $tmp/echo $1"
}

# Only a guest has root to spare.
if [[ -n ${EXTMEM_GUEST-} ]]; then
	tap_case 'set-user-ID' privileged 'is set-user-ID' chmod u+s
	tap_case 'set-group-ID' privileged 'is set-group-ID' chmod g+s
	tap_case 'capabilities' privileged 'has file capabilities' setcap cap_net_bind_service=p
	tap_done
fi
tap_run the_command_takes_the_tools_place descendants_in_other_folders_have_the_preload \
	the_users_preloads_stay_and_ours_is_added_once options_become_settings failures_have_a_shells_status \
	a_static_command_is_explained_and_runs a_folder_with_blanks_and_colons_works \
	a_lone_copy_of_the_tool_asks_the_loader
