// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/* find_references and holders: their arguments, and their results as tables. */
#include <stdlib.h>

#include "tracer.h"

#define DEFAULT_HOLDERS	20

static void check_count(lua_State *L, int count)
{
	if (count < 0)
		luaL_error(L, "extmem: the search failed: %s", strerror(-count));
}

/* The result is on top. Pushes its list under the reference's key. */
static void push_referrers(lua_State *L, const struct extmem_reference *reference)
{
	lua_pushlstring(L, reference->key, reference->key_len);
	lua_rawget(L, -2);
	if (!lua_isnil(L, -1))
		return;
	lua_pop(L, 1);
	lua_newtable(L);
	lua_pushlstring(L, reference->key, reference->key_len);
	lua_pushvalue(L, -2);
	lua_rawset(L, -4);
}

static int list_references(lua_State *L)
{
	struct search *search = lua_touserdata(L, STACK_SEARCH);
	struct extmem_reference *references;
	int count;

	tracer_init(search);
	tracer_pin(L, STACK_OBJECT);
	count = extmem_find_references(&search->tracer, tracer_identity(L, STACK_OBJECT),
				       search->option, &references);
	check_count(L, count);
	search->result = references;

	lua_newtable(L);
	for (int i = 0; i < count; i++) {
		push_referrers(L, &references[i]);
		if (references[i].referrer)
			tracer_push(L, references[i].referrer);
		else
			lua_pushboolean(L, 0);
		lua_rawseti(L, -2, (int)lua_rawlen(L, -2) + 1);
		lua_pop(L, 1);
	}
	return 1;
}

static int list_holders(lua_State *L)
{
	struct search *search = lua_touserdata(L, STACK_SEARCH);
	struct extmem_holder *holders;
	int count;

	tracer_init(search);
	count = extmem_holders(&search->tracer, search->option, &holders);
	check_count(L, count);
	search->result = holders;

	lua_newtable(L);
	for (int i = 0; i < count; i++) {
		lua_newtable(L);
		lua_pushstring(L, holders[i].path);
		lua_setfield(L, -2, "path");
		set_count(L, "objects", holders[i].objects);
		set_count(L, "bytes", holders[i].bytes);
		tracer_push(L, holders[i].example);
		lua_setfield(L, -2, "example");
		lua_rawseti(L, -2, i + 1);
	}
	return 1;
}

/* With the collector stopped, no finalizer changes what is being walked. */
static int run_search(lua_State *L, lua_CFunction list, size_t option)
{
	struct search search = { .L = L, .adapter = adapter_self(L), .option = option };
	bool running = collector_is_running(L, &search.adapter->collector) > 0;
	int failed;

	lua_settop(L, 1);
	lua_pushcfunction(L, list);
	lua_pushlightuserdata(L, &search);
	lua_newtable(L);
	lua_pushvalue(L, 1);

	if (running)
		lua_gc(L, LUA_GCSTOP, 0);
	failed = lua_pcall(L, 3, 1, 0);
	free(search.result);
	if (running)
		lua_gc(L, LUA_GCRESTART, 0);
	return failed ? lua_error(L) : 1;
}

static unsigned int check_flags(lua_State *L, int arg)
{
	unsigned int flags = 0;

	if (lua_isnoneornil(L, arg))
		return 0;
	luaL_checktype(L, arg, LUA_TTABLE);
	for (lua_pushnil(L); lua_next(L, arg); lua_pop(L, 1)) {
		if (lua_type(L, -2) != LUA_TSTRING || strcmp(lua_tostring(L, -2), "rooted"))
			luaL_argerror(L, arg, "the only option is 'rooted'");
		flags = lua_toboolean(L, -1) ? EXTMEM_FIND_ROOTED : 0;
	}
	return flags;
}

/* extmem.find_references(object[, { rooted = true }]) */
int search_references(lua_State *L)
{
	if (!tracer_identity(L, 1))
		wrong_type(L, 1, "table, userdata, function or thread");
	return run_search(L, list_references, check_flags(L, 2));
}

/* extmem.holders([max]) */
int search_holders(lua_State *L)
{
	lua_Integer max = luaL_optinteger(L, 1, DEFAULT_HOLDERS);

	luaL_argcheck(L, max >= 0, 1, "count is negative");
	return run_search(L, list_holders, max);
}
