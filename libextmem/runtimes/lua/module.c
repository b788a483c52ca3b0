// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/* The module "extmem": its table, and the calls that are one step each. */
#include <limits.h>
#include <poll.h>
#include <stdio.h>

#include "adapter.h"

#define MAX_SLEEP_S	1e9
#define BLIND_MS	10	/* between looks, if the system denies us a descriptor */

static struct extmem_heap *check_heap(lua_State *L)
{
	struct extmem_heap *heap = adapter_self(L)->shared.heap;

	if (!heap)
		luaL_error(L, "extmem: the Lua state is closing");
	return heap;
}

void wrong_type(lua_State *L, int arg, const char *expected)
{
	const char *got = lua_islightuserdata(L, arg) ? "light userdata" : luaL_typename(L, arg);

	luaL_argerror(L, arg, lua_pushfstring(L, "%s expected, got %s", expected, got));
}

uint64_t check_bytes(lua_State *L, int arg)
{
	lua_Number bytes = luaL_checknumber(L, arg);

	luaL_argcheck(L, !(bytes < 0), arg, "size is negative");
	luaL_argcheck(L, !(bytes > (lua_Number)EXTMEM_MAX_BYTES), arg, "size is over 64 TiB");
	luaL_argcheck(L, bytes >= 0 && bytes == (lua_Number)(int64_t)bytes, arg,
		      "size is not a whole number");
	return (int64_t)bytes;
}

void set_count(lua_State *L, const char *name, uint64_t value)
{
	lua_pushinteger(L, value > INT64_MAX ? INT64_MAX : (lua_Integer)value);
	lua_setfield(L, -2, name);
}

static void put_number(void *L, const char *name, uint64_t value)
{
	set_count(L, name, value);
}

static void put_text(void *L, const char *name, const char *value)
{
	lua_pushstring(L, value);
	lua_setfield(L, -2, name);
}

static void put_flag(void *L, const char *name, bool value)
{
	lua_pushboolean(L, value);
	lua_setfield(L, -2, name);
}

static void put_type(void *L, const char *name, uint64_t bytes, uint64_t objects)
{
	lua_getfield(L, -1, "types");
	lua_newtable(L);
	set_count(L, "bytes", bytes);
	set_count(L, "objects", objects);
	lua_setfield(L, -2, name);
	lua_pop(L, 1);
}

static int module_stats(lua_State *L)
{
	const struct extmem_report report = { sizeof(report), put_number, put_text, put_flag,
					      put_type };
	int err;

	check_heap(L);
	lua_newtable(L);
	lua_newtable(L);
	lua_setfield(L, -2, "types");
	err = extmem_runtime_report(adapter_self(L)->runtime, &report, L);
	return err ? luaL_error(L, "extmem: %s", strerror(-err)) : 1;
}

/* Under protection, with the module's table, the reason and the level. */
static int call_pressure_callbacks(lua_State *L)
{
	lua_getfield(L, 1, "pressure_callbacks");
	for (int i = 1; lua_istable(L, 4) && i <= (int)lua_rawlen(L, 4); i++) {
		lua_rawgeti(L, 4, i);
		lua_pushstring(L, lua_touserdata(L, 2));
		lua_pushstring(L, lua_touserdata(L, 3));
		if (lua_pcall(L, 2, 0, 0))
			fprintf(stderr, "extmem: a pressure callback failed: %s\n",
				lua_tostring(L, -1) ?: luaL_typename(L, -1));
		lua_settop(L, 4);
	}
	return 0;
}

static void announce(void *ctx, const char *reason, const char *level)
{
	struct adapter *adapter = ctx;
	lua_State *L = adapter->collector.L;

	push_ref(L, adapter->announce_ref);
	push_ref(L, adapter->module_ref);
	lua_pushlightuserdata(L, (void *)reason);
	lua_pushlightuserdata(L, (void *)level);
	collector_call(adapter, 3);
}

/* The module's table is on top of the stack. */
static void add_pressure_callbacks(lua_State *L, struct adapter *adapter)
{
	lua_newtable(L);
	lua_setfield(L, -2, "pressure_callbacks");
	lua_pushvalue(L, -1);
	adapter->module_ref = luaL_ref(L, LUA_REGISTRYINDEX);
	lua_pushcfunction(L, call_pressure_callbacks);
	adapter->announce_ref = luaL_ref(L, LUA_REGISTRYINDEX);
	if (adapter->runtime)
		extmem_runtime_listen(adapter->runtime, announce, adapter);
}

static int module_poll(lua_State *L)
{
	lua_pushboolean(L, collector_poll(L, adapter_self(L)));
	return 1;
}

static int module_dispatch(lua_State *L)
{
	lua_pushinteger(L, collector_dispatch(L, adapter_self(L), true));
	return 1;
}

static int module_fd(lua_State *L)
{
	int fd = extmem_heap_fd(check_heap(L));

	if (fd < 0)
		luaL_error(L, "extmem: no descriptor: %s", strerror(-fd));
	lua_pushinteger(L, fd);
	return 1;
}

/* A signal ends the sleep, so that the interpreter can act on Ctrl-C. */
static int module_sleep(lua_State *L)
{
	struct adapter *adapter = adapter_self(L);
	lua_Number seconds = luaL_checknumber(L, 1);
	struct pollfd wait = { .events = POLLIN };
	int64_t end, left_ms;
	int timeout;

	luaL_argcheck(L, seconds >= 0, 1, "time is negative or not a number");
	end = (int64_t)now_ns() + (int64_t)((seconds < MAX_SLEEP_S ? seconds : MAX_SLEEP_S) * 1e9);
	do {
		timeout = collector_dispatch(L, adapter, true);
		wait.fd = extmem_heap_fd(check_heap(L));
		if (wait.fd < 0 && (timeout < 0 || timeout > BLIND_MS))
			timeout = BLIND_MS;
		/* A finalizer cannot answer, so it must not be woken to. */
		if (!at_safe_point(L, adapter))
			wait.fd = timeout = -1;
		left_ms = (end - (int64_t)now_ns() + 999999) / 1000000;
		if (timeout < 0 || timeout > left_ms)
			timeout = left_ms < INT_MAX ? (int)left_ms : INT_MAX;
	} while (left_ms > 0 && poll(&wait, 1, timeout) >= 0);
	return 0;
}

static int module_reserve(lua_State *L)
{
	int err = collector_reserve(L, adapter_self(L), check_bytes(L, 1));

	lua_pushboolean(L, !err);
	if (!err)
		return 1;
	lua_pushstring(L, err == -ENOMEM ? "not enough room" : "cannot collect now");
	return 2;
}

EXTMEM_API int luaopen_extmem(lua_State *L)
{
	static const luaL_Reg functions[] = {
		{ "set_size", sizes_set },
		{ "get_size", sizes_get },
		{ "stats", module_stats },
		{ "reserve", module_reserve },
		{ "poll", module_poll },
		{ "dispatch", module_dispatch },
		{ "fd", module_fd },
		{ "sleep", module_sleep },
		{ "find_references", search_references },
		{ "holders", search_holders },
		{ NULL, NULL },
	};
	struct adapter *adapter;

	adapter = adapter_open(L);
	lua_newtable(L);
	for (const luaL_Reg *function = functions; function->name; function++) {
		lua_pushvalue(L, -2);
		lua_pushcclosure(L, function->func, 1);
		lua_setfield(L, -2, function->name);
	}
	add_pressure_callbacks(L, adapter);
	return 1;
}
