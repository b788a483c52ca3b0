#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
exec selftests/conformance/sanitizers/run asan "$@"
