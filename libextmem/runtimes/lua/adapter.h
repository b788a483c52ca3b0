/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
#ifndef EXTMEM_LUA_ADAPTER_H
#define EXTMEM_LUA_ADAPTER_H

#include <time.h>
#include <extmem/lua.h>
#include <extmem/script.h>

#include "compat.h"

#define TYPE_CDATA	10	/* what LuaJIT's lua_type() answers, but does not name */

/* The objects that scripts have given a size. */
struct sizes {
	struct extmem_objects *objects;
	int objects_ref;		/* id -> object, with weak values */
	int offsets_ref;		/* metatable -> where a binding keeps its charge */
};

struct collector {
	lua_State *L;			/* the coroutine at a safe point, or NULL */
	const struct extmem_request *request;
	enum extmem_answer answer;
	bool failed;			/* a finalizer's error is on top of @L */
	bool in_cycle;			/* a request is being served, perhaps in slices */
	bool has_sentinel;
	unsigned int cycles;		/* seen by the sentinel */
	unsigned int cycles_at_start;	/* of the request */
	uint64_t bytes_before;		/* of Lua's heap, as the request began */
	uint64_t bytes_after;		/* the last full collection that was asked for */
	bool was_full;
	bool stopped;			/* Lua 5.1 does not tell, so we keep track */
	lua_CFunction collectgarbage;	/* the one that ours stands in for there */
	bool in_hook;			/* of watch mode, and so not in a finalizer */
	int run_ref, sentinel_ref, canary_ref, nothing_ref;
};

/* One for each Lua state, in a userdata that lasts until lua_close(). */
struct adapter {
	struct extmem_lua shared;
	struct sizes sizes;
	struct collector collector;
	struct extmem_runtime *runtime;	/* NULL once the state is closing */
	lua_State *counted;		/* any thread of the state that lasts as long as it */
	uint64_t managed;
	int module_ref, announce_ref;	/* for pressure_callbacks */
	lua_State *main;		/* 5.1 does not tell, until it calls from there */
};

static inline void push_ref(lua_State *L, int ref)
{
	lua_rawgeti(L, LUA_REGISTRYINDEX, ref);
}

static inline uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

/* compat.c */
void compat_detect(lua_State *L);
void compat_init(lua_State *L, struct adapter *adapter);
bool may_be_finalizing(lua_State *L, const struct collector *collector);
int collector_is_running(lua_State *L, const struct collector *collector);

/* state.c */
struct adapter *adapter_open(lua_State *L);
struct adapter *adapter_self(lua_State *L);
void adapter_find_main(lua_State *L, struct adapter *adapter);
void push_finalizer(lua_State *L, int upvalue, lua_CFunction finalizer);
int new_weak_table(lua_State *L, const char *mode);

/* module.c */
uint64_t check_bytes(lua_State *L, int arg);
void wrong_type(lua_State *L, int arg, const char *expected);
void set_count(lua_State *L, const char *name, uint64_t value);

/* sizes.c */
void sizes_init(lua_State *L, struct sizes *sizes);
void sizes_sweep(lua_State *L, struct sizes *sizes);
void sizes_destroy(struct sizes *sizes);
void sizes_embed(lua_State *L, struct extmem_lua *shared, size_t offset);
struct extmem_charge *sizes_by_script(lua_State *L, struct sizes *sizes, int object);
struct extmem_charge *sizes_by_binding(lua_State *L, struct sizes *sizes, int object);
int sizes_set(lua_State *L);
int sizes_get(lua_State *L);

/* collector.c */
int collector_init(lua_State *L, struct adapter *adapter);
void collector_call(struct adapter *adapter, int arguments);
void collector_need_sentinel(lua_State *L, struct collector *collector);
bool at_safe_point(lua_State *L, struct adapter *adapter);
bool collector_poll(lua_State *L, struct adapter *adapter);
int collector_dispatch(lua_State *L, struct adapter *adapter, bool may_raise);
int collector_reserve(lua_State *L, struct adapter *adapter, uint64_t bytes);

/* search.c */
int search_references(lua_State *L);
int search_holders(lua_State *L);

#endif /* EXTMEM_LUA_ADAPTER_H */
