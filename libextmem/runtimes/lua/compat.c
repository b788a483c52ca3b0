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

static __thread bool heard_call;

static void hear_call(lua_State *L __attribute__((unused)), lua_Debug *at __attribute__((unused)))
{
	heard_call = true;
}

static int do_nothing(lua_State *L __attribute__((unused)))
{
	return 0;
}

/* Each copy of this module has to ask, although only the first makes the state's adapter. */
void compat_detect(lua_State *L)
{
	if (!IS_5_1)
		return;
	if (lua_gc(L, LUA_GCISRUNNING, 0) >= 0)
		__atomic_store_n(&found_luajit, true, __ATOMIC_RELAXED);
	else if (luaJIT_setmode)
		luaL_error(L, "extmem: this LuaJIT is older than 2.1");
}

/* The adapter is on top of the stack. */
void compat_init(lua_State *L, struct adapter *adapter)
{
	if (!IS_5_1 || IS_LUAJIT)
		return;
	stand_in_for_collectgarbage(L, adapter);
	lua_pushcfunction(L, do_nothing);
	adapter->collector.nothing_ref = luaL_ref(L, LUA_REGISTRYINDEX);
}

/*
 * Lua 5.1 would collect inside a finalizer, and during lua_close() that frees what is in use.
 * Nothing says that one is running, except that hooks are off, as they also are inside a hook.
 */
bool may_be_finalizing(lua_State *L, const struct collector *collector)
{
	lua_Hook hook;
	int mask, count;

	if (!IS_5_1 || IS_LUAJIT || collector->in_hook)
		return false;
	hook = lua_gethook(L);
	mask = lua_gethookmask(L);
	count = lua_gethookcount(L);
	push_ref(L, collector->nothing_ref);
	heard_call = false;
	lua_sethook(L, hear_call, LUA_MASKCALL, 0);
	if (lua_pcall(L, 0, 0, 0))
		lua_pop(L, 1);
	lua_sethook(L, hook, mask, count);
	return !heard_call;
}

/* Return: 1 or 0. Inside a finalizer 5.4 gives -1, and 5.2, 5.3 and LuaJIT give 0. */
int collector_is_running(lua_State *L, const struct collector *collector)
{
	return IS_5_1 && !IS_LUAJIT ? !collector->stopped : lua_gc(L, LUA_GCISRUNNING, 0);
}
