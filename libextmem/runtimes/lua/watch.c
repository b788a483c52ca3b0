// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/*
 * The module "extmem.watch", for programs whose bindings report nothing.
 *
 * Native garbage needs an object to wrap it, and Lua tells its allocator when it makes
 * one. So the allocator samples, which takes no thread and no signal. It cannot collect:
 * it sets a hook that polls as soon as the binding returns.
 *
 * From 5.2, Lua says which allocations are userdata. It has a hook for each coroutine, but
 * LuaJIT has one for all, and runs it only outside compiled code. That code is left for
 * each call of a C function, which a call hook sees.
 */
#include <stdlib.h>

#include "adapter.h"

#define WATCHER_KEY	"extmem.watcher"
#define MAX_NESTING	200	/* of coroutines, as Lua limits it */
#define HOOK_MASK	(IS_LUAJIT ? LUA_MASKCOUNT | LUA_MASKCALL : LUA_MASKRET)
#define MAX_STRIDE	64	/* objects between samples, */
#define QUICK_NS	2000	/* if each is made too quickly to have filled much memory */

struct watcher {
	lua_Alloc alloc;
	void *alloc_data;
	bool standard;			/* it is luaL_newstate()'s: realloc() and free() */
	unsigned int countdown, stride;
	uint64_t sampled_ns;
	struct adapter *adapter;	/* NULL once the state is closing */

	/* The program's own hook, which ours stands in for. */
	lua_Hook hook;
	int hook_mask, hook_count;
};

static struct watcher *find_watcher(lua_State *L)
{
	struct watcher **box;

	lua_getfield(L, LUA_REGISTRYINDEX, WATCHER_KEY);
	box = lua_touserdata(L, -1);
	lua_pop(L, 1);
	return box ? *box : NULL;
}

static void answer(lua_State *L, struct adapter *adapter)
{
	adapter->collector.in_hook = true;
	if (!collector_poll(L, adapter) && adapter->runtime &&
	    !extmem_heap_timeout(adapter->shared.heap))
		collector_dispatch(L, adapter, true);
	adapter->collector.in_hook = false;
}

static void poll_hook(lua_State *L, lua_Debug *event)
{
	struct watcher *watcher = find_watcher(L);

	(void)event;
	lua_sethook(L, NULL, 0, 0);
	if (watcher)
		answer(L, watcher->adapter);
}

static void chained_hook(lua_State *L, lua_Debug *event)
{
	struct watcher *watcher = find_watcher(L);

	if (!watcher)
		return;
	lua_sethook(L, watcher->hook, watcher->hook_mask, watcher->hook_count);
	answer(L, watcher->adapter);
	/* A count is ours, since we have set it to 1. */
	if (!(HOOK_MASK & 1 << event->event) ||
	    (event->event != LUA_HOOKCOUNT && watcher->hook_mask & 1 << event->event))
		watcher->hook(L, event);
}

static bool is_next_in_chain(lua_State *thread, lua_State *const *chain, int length)
{
	lua_Debug frame;

	if (!thread || lua_status(thread) != LUA_OK || !lua_getstack(thread, 0, &frame))
		return false;
	while (length--)
		if (chain[length] == thread)
			return false;
	return true;
}

/* coroutine.resume() has it as an argument, and coroutine.wrap() as an upvalue. */
static lua_State *resumed_by_last(lua_State *const *chain, int length)
{
	lua_State *thread, *L = chain[length - 1];
	lua_Debug frame;

	if (!lua_getstack(L, 0, &frame) || !lua_getinfo(L, "S", &frame) || *frame.what != 'C')
		return NULL;
	for (int i = 0; i <= lua_gettop(L); i++) {
		thread = lua_tothread(L, i ?: lua_upvalueindex(1));
		if (is_next_in_chain(thread, chain, length))
			return thread;
	}
	return NULL;
}

/* A hook belongs to one coroutine. This only reads, as an allocator must. */
static lua_State *running_coroutine(lua_State *main_thread)
{
	lua_State *next, *chain[MAX_NESTING] = { main_thread };
	int length = 1;

	while (length < MAX_NESTING && (next = resumed_by_last(chain, length)))
		chain[length++] = next;
	return chain[length - 1];
}

static void set_hook(struct watcher *watcher)
{
	struct adapter *adapter = watcher->adapter;
	lua_State *L = IS_LUAJIT ? adapter->counted : running_coroutine(adapter->main);
	lua_Hook hook = lua_gethook(L);

	if (!hook) {
		lua_sethook(L, poll_hook, HOOK_MASK, 1);
	} else if (hook != poll_hook && hook != chained_hook) {
		watcher->hook = hook;
		watcher->hook_mask = lua_gethookmask(L);
		watcher->hook_count = lua_gethookcount(L);
		lua_sethook(L, chained_hook, watcher->hook_mask | HOOK_MASK,
			    IS_LUAJIT ? 1 : watcher->hook_count);
	} else if (IS_LUAJIT && lua_gc(L, LUA_GCISRUNNING, 0)) {
		/* This makes a collector step due, and the last step leaves compiled code. */
		lua_gc(L, LUA_GCRESTART, 0);
	}
}

static void sample(struct watcher *watcher)
{
	struct adapter *adapter = watcher->adapter;
	uint64_t now = now_ns(), most = MAX_STRIDE;

	if (adapter && !adapter->collector.L)
		most = extmem_runtime_count(adapter->runtime, watcher->stride);
	if (!most)
		set_hook(watcher);

	if (now - watcher->sampled_ns > watcher->stride * QUICK_NS)
		watcher->stride = 1;
	else
		watcher->stride *= 2;
	most = most < MAX_STRIDE ? most : MAX_STRIDE;
	if (watcher->stride > most)
		watcher->stride = most ?: 1;
	watcher->sampled_ns = now;
	watcher->countdown = watcher->stride;
}

/* Out of line, so that every other allocation is a test and a jump. */
static __attribute__((noinline)) void *sample_and_alloc(struct watcher *watcher, size_t size)
{
	sample(watcher);
	return watcher->alloc(watcher->alloc_data, NULL, IS_5_1 ? 0 : LUA_TUSERDATA, size);
}

static void *watch_alloc(void *data, void *block, size_t old_size, size_t size)
{
	struct watcher *watcher = data;

	/* With no block, the old size is the type of the new object. */
	if ((IS_5_1 || __builtin_expect(old_size == LUA_TUSERDATA, 0)) && !block &&
	    __builtin_expect(!--watcher->countdown, 0))
		return sample_and_alloc(watcher, size);
	if (IS_5_1 || __builtin_expect(!watcher->standard, 0))
		return watcher->alloc(watcher->alloc_data, block, old_size, size);

	/* Going through it would add a jump to each allocation, which costs a script 5%. */
	if (size)
		return block ? realloc(block, size) : malloc(size);
	free(block);
	return NULL;
}

static bool is_standard(lua_Alloc alloc)
{
	lua_State *fresh = luaL_newstate();
	bool same = fresh && lua_getallocf(fresh, NULL) == alloc;

	if (fresh)
		lua_close(fresh);
	return same;
}

/* Runs before the adapter's finalizer, which is older. */
static int watcher_gc(lua_State *L)
{
	struct watcher **box = lua_touserdata(L, lua_upvalueindex(1));
	struct watcher *watcher = *box;
	void *data;

	if (!watcher)
		return 0;
	watcher->adapter = NULL;
	*box = NULL;

	/* An allocator that was set later goes on calling ours, to the last block. */
	if (lua_getallocf(L, &data) == watch_alloc && data == watcher) {
		lua_setallocf(L, watcher->alloc, watcher->alloc_data);
		free(watcher);
	}
	return 0;
}

static int start(lua_State *L, struct adapter *adapter, struct watcher **box)
{
	struct watcher *watcher = malloc(sizeof(*watcher));
	int err;

	if (!watcher)
		return -ENOMEM;
	*watcher = (struct watcher){ .adapter = adapter, .countdown = 1, .stride = 1 };
	err = extmem_runtime_watch(adapter->runtime);
	if (err) {
		free(watcher);
		return err;
	}
	watcher->alloc = lua_getallocf(L, &watcher->alloc_data);
	watcher->standard = !IS_5_1 && is_standard(watcher->alloc);
	lua_setallocf(L, watch_alloc, watcher);
	*box = watcher;
	return 0;
}

EXTMEM_API int luaopen_extmem_watch(lua_State *L)
{
	struct adapter *adapter = adapter_open(L);
	struct watcher **box;
	int err;

	if (!adapter->runtime || find_watcher(L))
		return 0;
	adapter_find_main(L, adapter);
	if (!IS_LUAJIT && !adapter->main)
		return luaL_error(L, "extmem: Lua 5.1 cannot start watch mode inside a coroutine");
	box = lua_newuserdata(L, sizeof(struct watcher *));
	*box = NULL;
	push_finalizer(L, lua_gettop(L), watcher_gc);
	lua_setmetatable(L, -2);
	lua_setfield(L, LUA_REGISTRYINDEX, WATCHER_KEY);

	err = start(L, adapter, box);
	return err ? luaL_error(L, "extmem: cannot watch: %s", strerror(-err)) : 0;
}
