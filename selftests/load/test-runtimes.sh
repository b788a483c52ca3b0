#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Real runtimes under one limit.

# shellcheck source=selftests/load/rows.sh
. "$(dirname "$0")/rows.sh"

export PYTHONDONTWRITEBYTECODE=1
lua="exec lua5.4 $here/workers/worker.lua"
node="exec node $here/workers/worker.js"
# V8 would collect by itself after 8 s of rest, which a slow guest can reach.
resting_node="exec node --expose-gc --no-memory-reducer $here/workers/worker.js"
python="exec /usr/bin/python3 -S $here/workers/worker.py"

row 'herd of 8 Lua processes' "${LIMIT[@]}" --workers 8 --exec "$lua 128"
check 'herd of 32 Lua processes: module' survives module "${LIMIT[@]}" --workers 32 --exec "$lua 32"
row 'mixed herd' "${LIMIT[@]}" --workers 3 --exec "$lua 256" --and --workers 3 --exec "$python busy 256" \
	--and --exec "$node busy 256"
row 'sleeper, Python' "${LIMIT[@]}" --idle --exec "$python idle 120" "${NEIGHBOUR[@]}" --rate 200M
row 'sleeper, Node' "${LIMIT[@]}" --idle --exec "$resting_node idle 120" "${NEIGHBOUR[@]}" --rate 50M
tap_done
