#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
. selftests/runtimes/common.sh

run_cases "${TEST_NODE:-node}" selftests/runtimes/node/api.js
run_cases "${TEST_NODE:-node}" selftests/runtimes/node/references.js
tap_done
