# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
#
# The cases of a recorded kill that both versions of cgroups have.

. selftests/tap.sh

cgroups=/sys/fs/cgroup limit_file=memory.max

# A program that waits until the file "go" exists, and then takes all the memory it can.
WAIT='until [ -e go ]; do sleep 0.05; done'
HOG="$WAIT; exec lua5.4 -e 'local t = {} while true do t[#t + 1] = (\"x\"):rep(1 << 20) end'"

new_cgroup()
{
	mkdir "$cgroups/$1"
	echo "$2" >"$cgroups/$1/$limit_file"
}

join() { echo "$2" >"$cgroups/$1/cgroup.procs"; }
has_samples() { (($(grep -c '"sample"' r.jsonl) >= $1)); }

# start CGROUP SCRIPT: record it as nobody, from outside its cgroup.
start()
{
	cd "$tmp" && chmod 777 . && echo "$HOG" >hog
	setpriv --reuid 65534 --regid 65534 --clear-groups extmemctl record -o r.jsonl -- \
		sh -c "echo \$\$ >pid; until [ -e moved ]; do sleep 0.05; done; $2" 2>err &
	recorder=$!
	wait_for 60 test -s pid
	join "$1" "$(<pid)"
	touch moved
	wait_for 60 has_samples $(($(wc -l <r.jsonl) + 3))
}

# finish STATUS KILLS
finish()
{
	local status=0

	touch go
	wait "$recorder" || status=$?
	grep -v '"sample"' r.jsonl
	assert_eq "$status $(jq -r 'select(.event == "kill") | .comm + ": " + .cause' r.jsonl)" "$1 $2"
}

the_command_outgrows_its_cgroup()
{
	new_cgroup command 24M
	start command "$HOG"
	finish 137 'lua5.4: out of memory'
	assert_match "$(<err)" "pid $(<pid) \\(lua5.4\\) was killed: out of memory \\(.* in its cgroup\\)"
}

a_descendant_outgrows_its_cgroup()
{
	new_cgroup descendant 24M
	start descendant 'sh hog; exit 3'
	touch go
	wait "$recorder" || assert_eq $? 3
	# Whether its SIGKILL is seen before its parent reaps it is a matter of luck.
	assert_match "$(jq -r 'select(.event == "kill") | .cause' r.jsonl)" '^(probably )?out of memory$'
	assert_eq "$(jq "select(.event == \"kill\") | .pid == $(<pid)" r.jsonl)" false
}

# In a cgroup that has had an OOM kill, and in the same interval as one in another.
a_plain_sigkill_is_no_oom_kill()
{
	start command 'exec sleep 600'
	kill -STOP "$recorder"
	touch go
	assert_status 137 sh -c "echo \$\$ >$cgroups/descendant/cgroup.procs; $HOG"
	kill -KILL "$(<pid)"
	kill -CONT "$recorder"
	finish 137 'sleep: SIGKILL'
}

try_kills_in_cgroups()
{
	tap_case 'the command outgrows its cgroup' the_command_outgrows_its_cgroup
	tap_case 'a descendant outgrows its cgroup' a_descendant_outgrows_its_cgroup
	tap_case 'control: a plain SIGKILL' a_plain_sigkill_is_no_oom_kill
}
