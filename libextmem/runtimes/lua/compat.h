/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* How the versions of Lua differ. */
#ifndef EXTMEM_LUA_COMPAT_H
#define EXTMEM_LUA_COMPAT_H

#include <stdbool.h>
#include <lauxlib.h>

/* Before 5.4.4, lua_gc() does not tell a finalizer from a stopped collector. */
#if LUA_VERSION_NUM < 501 || LUA_VERSION_NUM > 504 || \
	(LUA_VERSION_NUM == 504 && LUA_VERSION_RELEASE_NUM < 50404)
#error "extmem needs Lua 5.1, 5.2 or 5.3, Lua 5.4 from 5.4.4, or LuaJIT 2.1"
#endif

#define IS_5_1		(LUA_VERSION_NUM == 501)
#define IS_5_4		(LUA_VERSION_NUM == 504)
/* 5.2 has a generational mode as an experiment, and 5.3 has none. */
#define HAS_GENERATIONS	(IS_5_4 || LUA_VERSION_NUM == 502)

/* Lua 5.1 and LuaJIT load modules from the same folder, so one build has to serve both. */
extern bool found_luajit;
#define IS_LUAJIT	(IS_5_1 && __atomic_load_n(&found_luajit, __ATOMIC_RELAXED))

#if IS_5_1
#define lua_rawlen		lua_objlen
#define lua_pushglobaltable(L)	lua_pushvalue(L, LUA_GLOBALSINDEX)
#endif
#ifndef LUA_OK
#define LUA_OK		0
#endif
#ifndef LUA_GCISRUNNING
#define LUA_GCISRUNNING	9	/* LuaJIT's; Lua 5.1 answers -1 */
#endif

#endif /* EXTMEM_LUA_COMPAT_H */
