#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The preload's tests that need no compiler, for musl.sh and arm64.sh.
. selftests/preload/common.sh

tap_case sampling env LD_PRELOAD="$preload" "$built/sampling"
tap_case stacks env LD_PRELOAD="$preload" "$built/stacks"
# Debian has no C++ library for musl.
if [[ -e $built/operators.so ]]; then
	for check in check_counting check_failing; do
		tap_case "operators: $check" prints '' env LD_PRELOAD="$preload" "$built/call" "$built/operators.so" $check
	done
fi
# Beside the build for musl, this machine's own programs use glibc.
tap_case "the system's shell runs" prints ran env LD_PRELOAD="$preload" bash -c '(echo ran) | cat'
tap_done
