#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Programs in five runtimes share a limit that their cgroup namespace hides. They are the
# conformance suite's subjects, which know nothing of extmem.
. selftests/tap.sh

subjects=$PWD/selftests/conformance/subjects
export SUBJECT_NATIVE=$EXTMEM_BUILD/selftests/conformance PYTHONDONTWRITEBYTECODE=1
declare -A members=(
	[java]="java -jar $SUBJECT_NATIVE/subject.jar"
	[ruby]="ruby $subjects/subject.rb"
	[python]="/usr/bin/python3 $subjects/subject.py"
	[node]="node $subjects/subject.js"
	[go]="$SUBJECT_NATIVE/subject-go"
)
exec {notes}>&1

# hidden COMMAND...: in a child of $cgroup, from which /sys/fs/cgroup shows no limit.
hidden()
{
	echo 0 >"$cgroup/inner/cgroup.procs"
	# shellcheck disable=SC2016
	exec unshare --cgroup --mount sh -c 'umount /sys/fs/cgroup && mount -t cgroup2 none /sys/fs/cgroup &&
		grep -qx max /sys/fs/cgroup/memory.max && exec "$@"' sh "$@"
}

# Each makes 400 MiB of garbage, once all have started.
orders()
{
	wait_for 300 test -e "$tmp/begin"
	echo 'churn 200'
}

# start WRAPPER...
start()
{
	local name

	cgroup=/sys/fs/cgroup/shared-$BASHPID
	mkdir -p "$cgroup/inner"
	echo +memory >"$cgroup/cgroup.subtree_control"
	echo 256M >"$cgroup/memory.max"
	echo 0 >"$cgroup/memory.swap.max"
	trap 'touch "$tmp/begin"; echo 1 >"$cgroup/cgroup.kill"' EXIT
	for name in "${!members[@]}"; do
		# shellcheck disable=SC2086
		orders | hidden "$@" ${members[$name]} >"$tmp/$name" &
	done
	for name in "${!members[@]}"; do
		wait_for 200 grep -qs '^done ' "$tmp/$name"
	done
}

# Leaves the number of kills in $kills, and of members that did all their work in $finished.
churn()
{
	touch "$tmp/begin"
	wait
	kills=$(sed -n 's/^oom_kill //p' "$cgroup/memory.events")
	finished=$(cat "$tmp"/* | grep -c '^done [0-9]* 200 ' || true)
	echo "# $kills killed, $finished finished, peak $(($(<"$cgroup/memory.peak") >> 20)) MiB" >&"$notes"
}

control_they_lose_members_without_extmem()
{
	start
	churn
	((kills > 0 && finished < ${#members[@]})) || fail "$kills kills, and $finished finished"
}

have_heaps()
{
	extmemctl stats --json | /usr/bin/python3 -c 'import json, sys
sys.exit(not {heap["name"] for heap in json.load(sys.stdin)["heaps"] if heap["limit"] == 256 << 20}
         >= set(sys.argv[1:]))' "$@"
}

they_share_the_limit_under_their_own_names()
{
	local name

	start extmemctl run --
	wait_for 60 have_heaps "${!members[@]}"
	for name in "${!members[@]}"; do
		assert_match "$(</proc/extmem/heaps)" "[[:space:]]${name}[[:space:]]"
	done
	sed 's/^/# /' /proc/extmem/heaps >&"$notes"
	churn
	assert_eq "$kills $finished" "0 ${#members[@]}"
}

tap_run control_they_lose_members_without_extmem they_share_the_limit_under_their_own_names
