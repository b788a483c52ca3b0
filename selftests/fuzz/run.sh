#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# A short, seeded run of each libFuzzer target. FUZZ_SCALE=1000 makes it a long one.
. selftests/tap.sh

# fuzz TARGET RUNS SEED_INPUT
fuzz()
{
	mkdir "$tmp/corpus"
	echo "$3" >"$tmp/corpus/seed"
	G_SLICE=always-malloc "$EXTMEM_BUILD/selftests/fuzz/$1" -seed=1 -runs=$(($2 * ${FUZZ_SCALE:-1})) \
		-max_len=2048 -timeout=20 -artifact_prefix="$EXTMEM_BUILD/selftests/fuzz/" "$tmp/corpus"
}

tap_case sizes fuzz size 200000 '1.5 GiB'
tap_case 'cgroup files' fuzz cgroup 200000 '31 24 0:27 /a /c\040g rw - cgroup cgroup rw,memory
4:cpu,memory:/a/b
0::/
active_file 12 kB'
tap_case 'the ledger' fuzz ledger 30000 "$(<selftests/tools/data/ledger-v1.txt)"
tap_case recordings fuzz recording 20000 "$(<selftests/tools/data/recording-v1.jsonl)"
tap_case 'what was held' fuzz recording 10000 "$(<selftests/tools/data/recording-held.jsonl)"
tap_case pages fuzz page 1000 'a page'
tap_done
