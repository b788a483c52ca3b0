// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/*
 * Driving Lua's collector, in whichever mode the program has put it.
 *
 * Lua tells nothing of its cycles, and its mode can be read only by changing
 * it, at the cost of a full collection. Two unreachable objects tell instead.
 * The sentinel's finalizer runs once in each cycle, and makes the next sentinel
 * while one is needed. The canary is a weak value made as a request begins:
 * once it is gone, marking has ended since then.
 */
#include "adapter.h"

#define SLICE_NS	750000
#define MAX_STRETCH	12	/* of a slice, as the heap uses up its slack */
#define STEP_KIB	(IS_5_4 ? 0 : 16)	/* the others' basic step is tiny */
#define STACK_SLOTS	8

/*
 * The call that makes an object can start a major collection, which leaves it
 * old and out of a young one's reach. Two calls in a row cannot both do so.
 */
#define TWINS		2

/* A stale copy in a dead stack slot could still be marked. */
static void wipe_above_top(lua_State *L)
{
	lua_pushnil(L);
	lua_pushnil(L);
	lua_pop(L, 2);
}

void collector_need_sentinel(lua_State *L, struct collector *collector)
{
	unsigned int *cycles;

	for (int i = 0; i < TWINS && !collector->has_sentinel; i++) {
		cycles = lua_newuserdata(L, sizeof(*cycles));
		*cycles = collector->cycles;
		push_ref(L, collector->sentinel_ref);
		lua_setmetatable(L, -2);
		lua_pop(L, 1);
		wipe_above_top(L);
	}
	collector->has_sentinel = true;
}

static int sentinel_gc(lua_State *L)
{
	struct adapter *adapter = adapter_self(L);
	const unsigned int *cycles = lua_touserdata(L, 1);

	if (!adapter->shared.heap || *cycles != adapter->collector.cycles)
		return 0;
	adapter->collector.has_sentinel = false;
	adapter->collector.cycles++;
	sizes_sweep(L, &adapter->sizes);
	if (extmem_objects_count(adapter->sizes.objects) || adapter->collector.in_cycle)
		collector_need_sentinel(L, &adapter->collector);
	return 0;
}

static void make_canary(lua_State *L, struct collector *collector)
{
	for (int i = 1; i <= TWINS; i++) {
		push_ref(L, collector->canary_ref);
		lua_newtable(L);
		lua_rawseti(L, -2, i);
		lua_pop(L, 1);
		wipe_above_top(L);
	}
}

static bool canary_is_gone(lua_State *L, struct collector *collector)
{
	bool gone = false;

	for (int i = 1; i <= TWINS; i++) {
		push_ref(L, collector->canary_ref);
		lua_rawgeti(L, -1, i);
		gone |= lua_isnil(L, -1);
		lua_pop(L, 2);
	}
	wipe_above_top(L);
	return gone;
}

static bool has_finalized(lua_State *L, struct collector *collector)
{
	return collector->cycles != collector->cycles_at_start && canary_is_gone(L, collector);
}

/* Slices lengthen as the slack runs out, since its end means one long pause. */
static uint64_t slice_ns(const struct extmem_request *request)
{
	double used = request->slack ? (double)request->grown / (double)request->slack : 0;
	double stretch;

	if (used > 1)
		used = 1;
	stretch = 1 + (MAX_STRETCH - 1) * used * used * used;
	return (uint64_t)((double)request->budget_ns * stretch);
}

enum progress { UNFINISHED, YOUNG_DONE, FULL_DONE };

static enum progress collect_whole(lua_State *L)
{
	lua_gc(L, LUA_GCCOLLECT, 0);
	return FULL_DONE;
}

/* In generational mode a step is a young collection, and never ends in the pause. */
static enum progress step(lua_State *L, struct collector *collector)
{
	unsigned int cycles = collector->cycles;
	bool was_marking = !canary_is_gone(L, collector);
	bool paused = lua_gc(L, LUA_GCSTEP, STEP_KIB);

	if (!canary_is_gone(L, collector))
		return UNFINISHED;
	if (paused)
		return FULL_DONE;
	if (!HAS_GENERATIONS || cycles == collector->cycles)
		return UNFINISHED;
	return was_marking || collector->cycles - collector->cycles_at_start > 2 ? YOUNG_DONE :
										   UNFINISHED;
}

static enum progress serve(lua_State *L, struct collector *collector)
{
	const struct extmem_request *request = collector->request;
	bool whole = !request->budget_ns || request->level == EXTMEM_CRITICAL;
	bool young_will_do = IS_5_4 && request->kind == EXTMEM_YOUNG;
	uint64_t began, now = now_ns(), deadline = now + slice_ns(request);
	enum progress progress;

	if (whole && request->kind == EXTMEM_FULL)
		return collect_whole(L);

	if (!request->resumed) {
		make_canary(L, collector);
		collector->cycles_at_start = collector->cycles;
	} else if (has_finalized(L, collector)) {
		/* The program's own allocations can end the cycle too. */
		return FULL_DONE;
	}

	/* A step can take half of a slice, so take another only if one like the last would fit. */
	do {
		began = now;
		progress = step(L, collector);
		now = now_ns();
	} while (progress == UNFINISHED && !whole && now + (now - began) < deadline);

	if (progress == UNFINISHED ? whole : progress == YOUNG_DONE && !young_will_do)
		return collect_whole(L);
	return progress;
}

static int serve_protected(lua_State *L)
{
	struct adapter *adapter = adapter_self(L);
	struct collector *collector = &adapter->collector;
	unsigned int cycles = collector->cycles;
	enum progress progress;

	collector_need_sentinel(L, collector);
	progress = serve(L, collector);
	if (progress == UNFINISHED) {
		collector->answer = EXTMEM_MORE;
		return 0;
	}
	if (cycles == collector->cycles)
		sizes_sweep(L, &adapter->sizes);
	collector->was_full = progress == FULL_DONE;
	if (collector->was_full)
		extmem_collected(adapter->shared.heap, EXTMEM_FULL);
	return 0;
}

/* Only 5.4 can be sure that a collector which reads as stopped is not inside a finalizer. */
static bool may_collect(lua_State *L, const struct collector *collector, bool may_override)
{
	return collector_is_running(L, collector) || (IS_5_4 && may_override);
}

/* A call at a safe point. Its error must not unwind the library, so it waits on the stack. */
void collector_call(struct adapter *adapter, int arguments)
{
	struct collector *collector = &adapter->collector;

	if (!lua_pcall(collector->L, arguments, 0, 0))
		return;
	if (collector->failed)
		lua_pop(collector->L, 1);
	collector->failed = true;
}

/* To the byte: a few large objects have less than 1 KiB of wrappers, which rounding can fake. */
static uint64_t managed(void *ctx)
{
	struct adapter *adapter = ctx;
	int kib = lua_gc(adapter->counted, LUA_GCCOUNT, 0);

	/* Inside a finalizer Lua does not say. */
	if (kib >= 0)
		adapter->managed =
			(uint64_t)kib * 1024 + (uint64_t)lua_gc(adapter->counted, LUA_GCCOUNTB, 0);
	return adapter->managed;
}

/* What has a finalizer is freed one cycle late, so a heap that did not shrink proves nothing. */
static void report_garbage(struct adapter *adapter)
{
	struct collector *collector = &adapter->collector;
	uint64_t before = collector->bytes_before, after = managed(adapter);

	if (after < before && 8 * (before - after) + collector->bytes_after > before)
		extmem_runtime_found(adapter->runtime, true);
	if (collector->was_full)
		collector->bytes_after = after;
}

static enum extmem_answer collect(void *ctx, const struct extmem_request *request)
{
	struct adapter *adapter = ctx;
	struct collector *collector = &adapter->collector;
	lua_State *L = collector->L;

	collector->in_cycle = may_collect(L, collector, extmem_may_override(request));
	if (!collector->in_cycle)
		return EXTMEM_DECLINED;

	if (!request->resumed)
		collector->bytes_before = managed(adapter);
	collector->request = request;
	collector->answer = EXTMEM_DONE;
	push_ref(L, collector->run_ref);
	/* Before 5.4, a finalizer's error is raised. */
	collector_call(adapter, 0);
	collector->in_cycle = collector->answer == EXTMEM_MORE;
	if (!collector->in_cycle)
		report_garbage(adapter);
	return collector->answer;
}

/* Return: false inside our own collection, or where Lua forbids one. */
bool at_safe_point(lua_State *L, struct adapter *adapter)
{
	return adapter->shared.heap && !adapter->collector.L &&
	       collector_is_running(L, &adapter->collector) >= 0 &&
	       lua_checkstack(L, STACK_SLOTS) && !may_be_finalizing(L, &adapter->collector);
}

static bool safe_point_begin(lua_State *L, struct adapter *adapter)
{
	if (!at_safe_point(L, adapter))
		return false;
	adapter->collector.L = L;
	return true;
}

/* Raises or drops the error of a finalizer or callback that ran since safe_point_begin(). */
static void safe_point_end(lua_State *L, struct adapter *adapter, bool may_raise)
{
	adapter->collector.L = NULL;
	if (!adapter->collector.failed)
		return;
	adapter->collector.failed = false;
	adapter->collector.in_hook = false;
	if (may_raise)
		lua_error(L);
	lua_pop(L, 1);
}

bool collector_poll(lua_State *L, struct adapter *adapter)
{
	struct extmem_heap *heap = adapter->shared.heap;
	bool ran;

	if (!heap || !extmem_pending(heap) || !may_collect(L, &adapter->collector, true) ||
	    !safe_point_begin(L, adapter))
		return false;
	ran = extmem_runtime_poll(adapter->runtime);
	safe_point_end(L, adapter, true);
	return ran;
}

int collector_dispatch(lua_State *L, struct adapter *adapter, bool may_raise)
{
	int timeout;

	if (!safe_point_begin(L, adapter))
		return adapter->shared.heap ? extmem_heap_timeout(adapter->shared.heap) : -1;
	timeout = extmem_runtime_dispatch(adapter->runtime);
	safe_point_end(L, adapter, may_raise);
	return timeout;
}

int collector_reserve(lua_State *L, struct adapter *adapter, uint64_t bytes)
{
	int err;

	if (!safe_point_begin(L, adapter))
		return -EAGAIN;
	err = extmem_runtime_reserve(adapter->runtime, bytes);
	safe_point_end(L, adapter, true);
	return err;
}

/* Makes the heap. The adapter is on top of the stack. */
int collector_init(lua_State *L, struct adapter *adapter)
{
	static const char *const sites[] = { "poll", "dispatch", "reserve", NULL };
	struct collector *collector = &adapter->collector;
	const struct extmem_driver driver = {
		.size = sizeof(driver),
		.name = IS_LUAJIT ? "luajit" : "lua",
		.abilities = EXTMEM_CAN_BUSY | EXTMEM_CAN_FORK | (IS_5_4 ? EXTMEM_CAN_YOUNG : 0),
		.flags = EXTMEM_DRIVER_COUNTS |
			 (IS_LUAJIT ? EXTMEM_DRIVER_MAPPED : EXTMEM_DRIVER_STANDS_IN),
		.collect = collect,
		.managed = managed,
		.sites = sites,
		.slice_ns = SLICE_NS,
	};

	collector->canary_ref = new_weak_table(L, "v");
	lua_pushvalue(L, -1);
	lua_pushcclosure(L, serve_protected, 1);
	collector->run_ref = luaL_ref(L, LUA_REGISTRYINDEX);
	push_finalizer(L, lua_gettop(L), sentinel_gc);
	collector->sentinel_ref = luaL_ref(L, LUA_REGISTRYINDEX);
	adapter->counted = lua_newthread(L);
	luaL_ref(L, LUA_REGISTRYINDEX);
	return extmem_runtime_create(&driver, NULL, adapter, &adapter->runtime);
}
