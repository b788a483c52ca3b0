#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Unmodified programs on real libraries, with no limit and no module.
. selftests/field/common.sh

NODE_PATH=$(selftests/field/packages npm)/node_modules
export NODE_PATH

tap_case 'resvg, which has its own allocator' is_bounded node svg.js
tap_case 'Pillow, in the children of a fork server' is_bounded "$python" pool.py forkserver
tap_case 'lgi on LuaJIT' is_bounded luajit pixbufs.lua
tap_case 'observing changes nothing' excess -ge 256 extmemctl run --observe "$python" "$programs/photos.py"
tap_done
