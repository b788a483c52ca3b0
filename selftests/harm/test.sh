#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# "make test-matrix" also denies each call under "extmemctl run".
exec selftests/conformance/pytest selftests/harm/test_*.py -k 'not (test_denied and run)' "$@"
