# SPDX-License-Identifier: GPL-2.0-only

LUA_FRAME := $(call lua_module,frame,selftests/runtimes/lua/frame.c)
TEST_DEPS += $(LUA_FRAME)

LUA_TESTS := $(if $(LUA_VERSIONS),selftests/runtimes/lua/api.sh selftests/runtimes/lua/stream.sh)
HOST_TESTS += $(LUA_TESTS) $(if $(word 4,$(LUA_VERSIONS)),selftests/runtimes/older-luas.sh)
GUEST_TESTS += $(LUA_TESTS)
