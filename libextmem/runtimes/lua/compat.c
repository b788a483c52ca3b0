// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/*
 * Telling Lua 5.1 from LuaJIT, and whether its collector is stopped. It has no call for that,
 * and any collection of ours would start it again. So we hear what the script says to it.
 */
#include "adapter.h"

bool found_luajit;

EXTMEM_API int luaJIT_setmode(lua_State *L, int index, int mode);
#pragma weak luaJIT_setmode

/* The original runs in our frame, so its results and its errors are as they were. */
static int collectgarbage(lua_State *L)
{
	struct adapter *adapter = lua_touserdata(L, lua_upvalueindex(1));
	const char *option = luaL_optstring(L, 1, "collect");

	luaL_optinteger(L, 2, 0);
	if (!strcmp(option, "stop"))
		adapter->collector.stopped = true;
	else if (!strcmp(option, "restart") || !strcmp(option, "collect") ||
		 !strcmp(option, "step"))
		adapter->collector.stopped = false;
	return adapter->collector.collectgarbage(L);
}

/* A function that the program has put there is its own affair. */
static void stand_in_for_collectgarbage(lua_State *L, struct adapter *adapter)
{
	int top = lua_gettop(L);

	lua_pushglobaltable(L);
	lua_pushliteral(L, "collectgarbage");
	lua_rawget(L, top + 1);
	if (lua_iscfunction(L, -1) && !lua_getupvalue(L, -1, 1)) {
		adapter->collector.collectgarbage = lua_tocfunction(L, -1);
		lua_pushvalue(L, top);
		lua_pushcclosure(L, collectgarbage, 1);
		lua_setfield(L, top + 1, "collectgarbage");
	}
	lua_settop(L, top);
}

/* The adapter is on top of the stack. */
void compat_init(lua_State *L, struct adapter *adapter)
{
	if (!IS_5_1)
		return;
	if (lua_gc(L, LUA_GCISRUNNING, 0) >= 0)
		__atomic_store_n(&found_luajit, true, __ATOMIC_RELAXED);
	else if (luaJIT_setmode)
		luaL_error(L, "extmem: this LuaJIT is older than 2.1");
	else
		stand_in_for_collectgarbage(L, adapter);
}

/* Return: 1 or 0. Inside a finalizer 5.4 gives -1, and 5.2, 5.3 and LuaJIT give 0. */
int collector_is_running(lua_State *L, const struct collector *collector)
{
	return IS_5_1 && !IS_LUAJIT ? !collector->stopped : lua_gc(L, LUA_GCISRUNNING, 0);
}
