-- SPDX-License-Identifier: GPL-2.0-only
-- Scripts run on both Lua 5.4 and LuaJIT.
std = "max"
read_globals = { "newproxy", "jit" }
globals = { "_G" }
