# SPDX-License-Identifier: GPL-2.0-only

LUA_FRAME := $(call lua_module,frame,selftests/runtimes/lua/frame.c)
TEST_DEPS += $(LUA_FRAME)
