#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The library and the tool of 0.1.0 work with today's module.
. selftests/compat/common.sh

tap_case 'the module is loaded' test -e /proc/extmem/summary
tap_case 'the client passes with the released library' client_passes "$released/lib"
tap_case "the client passes with today's library" client_passes "$EXTMEM_BUILD/lib"
tap_run the_released_tool_reads_a_new_heap
