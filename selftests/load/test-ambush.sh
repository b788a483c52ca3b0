#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# An idle heap holds garbage, and neighbours without extmem take the room at full speed.

# shellcheck source=selftests/load/rows.sh
. "$(dirname "$0")/rows.sh"

HOLD=/sys/module/extmem/parameters/hold
ONE=("${RAID[@]}" --live 180M)
MANY=("${RAID[@]}" --workers 32 --live 5740K)
export PYTHONDONTWRITEBYTECODE=1

without_holds()
{
	trap 'echo 1 >$HOLD' EXIT
	echo 0 >"$HOLD"
	"$@"
}

# Only the module can keep up with these.
POLICIES=(module)

for cost in 10ms 400ms; do
	row "ambush by 1, $cost" "${AMBUSH[@]}" --cost $cost "${ONE[@]}"
	row "ambush by 32, $cost" "${AMBUSH[@]}" --cost $cost "${MANY[@]}"
	# There, no task can be held while it stays in the kernel.
	[[ $EXTMEM_GUEST != 6.1 ]] || continue
	row "ambush by 1, $cost, MAP_POPULATE" "${AMBUSH[@]}" --cost $cost "${ONE[@]}" --populate --size 180M
	row "ambush by 32, $cost, MAP_POPULATE" "${AMBUSH[@]}" --cost $cost "${MANY[@]}" --populate --size 5740K
done
check 'ambush by 32: control, the module without holds' \
	without_holds is_killed module "${AMBUSH[@]}" --cost 400ms "${MANY[@]}"

# real NAME COMMAND: an unmodified program, which is run plain in the control.
real()
{
	check "ambush, $1: control" is_killed none "${LIMIT[@]}" --idle --exec "exec $2" "${MANY[@]}"
	check "ambush, $1: module" survives module "${LIMIT[@]}" --idle --exec "exec extmemctl run -- $2" "${MANY[@]}"
}

# V8 would collect by itself after 8 s of rest, which a slow guest can reach.
node="node --expose-gc --no-memory-reducer $here/workers/sleeper.js"
real Python "/usr/bin/python3 -S $here/workers/sleeper.py"
real 'Node, buffers' "$node buffers"
real 'Node, managed' "$node objects"
real Java "java -XX:+UseSerialGC -Xmx160m -cp $EXTMEM_BUILD/selftests/load Sleeper"
tap_done
