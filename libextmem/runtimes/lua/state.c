// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/* The adapter's life in a Lua state, and the entry points that bindings find in it. */
#include "adapter.h"

/* The adapter of the running C closure. The state may have changed threads. */
struct adapter *adapter_self(lua_State *L)
{
	struct adapter *adapter = lua_touserdata(L, lua_upvalueindex(1));

	if (adapter->shared.heap)
		extmem_heap_enter(adapter->shared.heap);
	return adapter;
}

void adapter_find_main(lua_State *L, struct adapter *adapter)
{
#if IS_5_1
	if (lua_pushthread(L))
		adapter->main = L;
#else
	push_ref(L, LUA_RIDX_MAINTHREAD);
	adapter->main = lua_tothread(L, -1);
#endif
	lua_pop(L, 1);
}

/* Pushes a metatable whose __gc is a closure over the value at @upvalue. */
void push_finalizer(lua_State *L, int upvalue, lua_CFunction finalizer)
{
	lua_newtable(L);
	lua_pushvalue(L, upvalue);
	lua_pushcclosure(L, finalizer, 1);
	lua_setfield(L, -2, "__gc");
}

/* Return: the table's reference in the registry. */
int new_weak_table(lua_State *L, const char *mode)
{
	lua_newtable(L);
	lua_newtable(L);
	lua_pushstring(L, mode);
	lua_setfield(L, -2, "__mode");
	lua_setmetatable(L, -2);
	return luaL_ref(L, LUA_REGISTRYINDEX);
}

static void shared_poll(lua_State *L, struct extmem_lua *shared)
{
	collector_poll(L, (struct adapter *)shared);
}

static int shared_dispatch(lua_State *L, struct extmem_lua *shared)
{
	return collector_dispatch(L, (struct adapter *)shared, false);
}

static int shared_fd(struct extmem_lua *shared)
{
	return extmem_heap_fd(shared->heap);
}

/* Finalizers that run later still find the adapter, with no heap. */
static int adapter_gc(lua_State *L)
{
	struct adapter *adapter = adapter_self(L);

	sizes_destroy(&adapter->sizes);
	extmem_runtime_destroy(adapter->runtime);
	adapter->runtime = NULL;
	adapter->shared.heap = NULL;
	return 0;
}

/* Pushes the state's adapter, which the first call makes. */
struct adapter *adapter_open(lua_State *L)
{
	struct adapter *adapter;

	compat_detect(L);
	lua_getfield(L, LUA_REGISTRYINDEX, EXTMEM_LUA_KEY);
	adapter = lua_touserdata(L, -1);
	if (adapter)
		return adapter;
	lua_pop(L, 1);

	adapter = lua_newuserdata(L, sizeof(*adapter));
	*adapter = (struct adapter){
		.shared = {
			.size = sizeof(adapter->shared),
			.api = extmem_api(),
			.poll = shared_poll,
			.dispatch = shared_dispatch,
			.fd = shared_fd,
			.embed = sizes_embed,
		},
	};
	push_finalizer(L, lua_gettop(L), adapter_gc);
	lua_setmetatable(L, -2);

	compat_init(L, adapter);
	sizes_init(L, &adapter->sizes);
	adapter_find_main(L, adapter);
	if (collector_init(L, adapter))
		luaL_error(L, "extmem: %s", extmem_last_error());
	adapter->shared.heap = extmem_runtime_heap(adapter->runtime);
	lua_pushvalue(L, -1);
	lua_setfield(L, LUA_REGISTRYINDEX, EXTMEM_LUA_KEY);
	return adapter;
}
