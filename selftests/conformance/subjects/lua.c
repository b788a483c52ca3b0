// SPDX-License-Identifier: GPL-2.0-only
/* The Lua module "native": block([canary]), report(word) and obey(line). */
#include <lauxlib.h>

#include "native.h"

static int block(lua_State *L)
{
	bool canary = lua_toboolean(L, 1);
	struct block **wrapper = lua_newuserdata(L, sizeof(struct block *));

	*wrapper = block_new(canary);
	luaL_getmetatable(L, "block");
	lua_setmetatable(L, -2);
	return 1;
}

static int finalize(lua_State *L)
{
	block_free(*(struct block **)lua_touserdata(L, 1));
	return 0;
}

static int report(lua_State *L)
{
	native_report(luaL_checkstring(L, 1));
	return 0;
}

static int obey(lua_State *L)
{
	native_obey(luaL_checkstring(L, 1));
	return 0;
}

int luaopen_native(lua_State *L)
{
	static const luaL_Reg functions[] = {
		{ "block", block }, { "report", report }, { "obey", obey }, { NULL, NULL },
	};

	luaL_newmetatable(L, "block");
	lua_pushcfunction(L, finalize);
	lua_setfield(L, -2, "__gc");
	lua_newtable(L);
	for (const luaL_Reg *function = functions; function->name; function++) {
		lua_pushcfunction(L, function->func);
		lua_setfield(L, -2, function->name);
	}
	return 1;
}
