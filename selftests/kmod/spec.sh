#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
. selftests/tap.sh

# Debian's modules belong to Debian's Python.
if [[ -z ${EXTMEM_GUEST-} ]]; then
	tap_case 'the spec matches the header' /usr/bin/python3 -B selftests/kmod/spec.py header
else
	tap_case 'the module follows the spec' /usr/bin/python3 -B selftests/kmod/spec.py module
fi
tap_done
