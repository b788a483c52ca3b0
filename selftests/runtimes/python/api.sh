#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
. selftests/runtimes/common.sh

run_cases "${TEST_PYTHON:-python3}" selftests/runtimes/python/api.py
run_cases "${TEST_PYTHON:-python3}" selftests/runtimes/python/references.py
tap_done
