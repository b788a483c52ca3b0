// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/* A runtime's life and its safe points: what every driver would otherwise write for itself. */
#include <stdlib.h>
#include <string.h>

#include "../base/error.h"
#include "../base/os.h"
#include "../base/settings.h"
#include "../core/state.h"
#include "process.h"
#include "runtime.h"
#include "watch.h"

static LIST_HEAD(, extmem_runtime) runtimes;

static void meter_collected(struct extmem_runtime *runtime)
{
	if (runtime->watching)
		extmem_meter_collected(&runtime->watch, runtime->finding);
}

static enum extmem_answer collect(void *ctx, const struct extmem_request *request)
{
	struct extmem_runtime *runtime = ctx;
	enum extmem_answer answer;

	/* Caches are old objects: dropping them helps only a full collection. */
	if (runtime->listener && request->kind == EXTMEM_FULL && !request->resumed &&
	    request->reason >= EXTMEM_REASON_CEILING)
		runtime->listener(runtime->listener_ctx, extmem_reason_name(request->reason),
				  request->level == EXTMEM_CRITICAL ? "critical" : "moderate");
	runtime->finding = FOUND_UNKNOWN;
	answer = runtime->driver.collect(runtime->ctx, request);
	runtime->late = answer == EXTMEM_LATE;
	runtime->late_kind = request->kind;
	if (answer == EXTMEM_DONE)
		meter_collected(runtime);
	return answer;
}

void extmem_runtime_found(struct extmem_runtime *runtime, bool any)
{
	runtime->finding = any ? FOUND_GARBAGE : FOUND_NOTHING;
}

void extmem_runtime_collected(struct extmem_runtime *runtime)
{
	if (!runtime->late)
		return;
	runtime->late = false;
	meter_collected(runtime);
	extmem_collected(runtime->heap, runtime->late_kind);
}

static void trim(void *ctx)
{
	struct extmem_runtime *runtime = ctx;

	if (runtime->driver.trim)
		runtime->driver.trim(runtime->ctx);
	else
		extmem_trim_malloc();
	if (runtime->watching)
		extmem_watch_look(&runtime->watch);
}

int extmem_runtime_create(const struct extmem_driver *driver, const char *name, void *ctx,
			  struct extmem_runtime **runtimep)
{
	struct extmem_runtime *runtime = calloc(1, sizeof(*runtime));
	struct extmem_heap_opts opts = { sizeof(opts), name, runtime, collect, .trim = trim };
	int err;

	if (!runtime)
		return extmem_fail(ENOMEM, "there is no memory for a heap");
	err = extmem_copy_in(&runtime->driver, sizeof(runtime->driver), driver);
	driver = &runtime->driver;
	if (!err && (!driver->name || !driver->collect))
		err = extmem_fail(EINVAL, "a driver needs a name and a collect callback");
	runtime->ctx = ctx;
	opts.name = name ?: driver->name;
	opts.sites = driver->sites;
	opts.slice_ns = driver->slice_ns;
	if (driver->abilities & EXTMEM_CAN_YOUNG || driver->flags & EXTMEM_DRIVER_STANDS_IN)
		opts.flags = EXTMEM_HEAP_YOUNG;
	err = err ?: extmem_heap_create(&opts, &runtime->heap);
	if (err) {
		free(runtime);
		return err;
	}

	if (driver->flags & EXTMEM_DRIVER_SHARED)
		extmem_heap_leave(runtime->heap);
	extmem_process_lock();
	LIST_INSERT_HEAD(&runtimes, runtime, link);
	extmem_process_unlock();
	*runtimep = runtime;
	if (driver->reach && extmem_settings.mode != EXTMEM_MODE_OFF)
		extmem_reach_start(runtime);
	return 0;
}

void extmem_runtime_destroy(struct extmem_runtime *runtime)
{
	if (!runtime)
		return;
	extmem_process_lock();
	LIST_REMOVE(runtime, link);
	extmem_process_unlock();
	if (runtime->watching)
		extmem_watch_stop(&runtime->watch);
	if (runtime->client.tend)
		extmem_service_remove(&runtime->client);
	extmem_heap_destroy(runtime->heap);
	extmem_census_free(&runtime->reaching.census);
	free(runtime);
}

struct extmem_runtime *extmem_runtime_find(const char *name)
{
	struct extmem_runtime *runtime;

	extmem_defer_no_longer();
	extmem_process_lock();
	LIST_FOREACH(runtime, &runtimes, link)
		if (!strcmp(runtime->driver.name, name))
			break;
	extmem_process_unlock();
	return runtime;
}

struct extmem_heap *extmem_runtime_heap(const struct extmem_runtime *runtime)
{
	return runtime->heap;
}

static uint64_t managed(void *ctx)
{
	struct extmem_runtime *runtime = ctx;

	return runtime->driver.managed(runtime->ctx);
}

static void call_thread(void *ctx)
{
	struct extmem_runtime *runtime = ctx;

	runtime->driver.reach(runtime->ctx, EXTMEM_REACH_SAMPLE);
}

int extmem_runtime_watch(struct extmem_runtime *runtime)
{
	const struct extmem_driver *driver = &runtime->driver;
	struct extmem_watch *watch = &runtime->watch;
	bool tended = runtime->client.tend;
	int err;

	if (runtime->watching || extmem_settings.mode == EXTMEM_MODE_OFF)
		return 0;
	watch->heap = runtime->heap;
	watch->shared = driver->flags & EXTMEM_DRIVER_SHARED;
	watch->counts = driver->flags & EXTMEM_DRIVER_COUNTS;
	watch->opts.ctx = runtime;
	watch->opts.managed = driver->managed ? managed : NULL;
	watch->opts.flags = (tended ? EXTMEM_WATCH_THREAD : 0) |
			    (driver->flags & EXTMEM_DRIVER_MAPPED ? EXTMEM_WATCH_MAPPED : 0);
	if (tended && driver->managed && !(driver->flags & EXTMEM_DRIVER_MANAGED_ANYWHERE))
		watch->call_thread = call_thread;
	err = extmem_watch_start(watch);
	runtime->watching = !err || err == -EAGAIN;
	return runtime->watching ? 0 : err;
}

bool extmem_runtime_sample(struct extmem_runtime *runtime)
{
	if (runtime->watching && (runtime->watch.call_thread || extmem_meter_is_due()))
		extmem_watch_look(&runtime->watch);
	return extmem_pending(runtime->heap) || !extmem_heap_timeout(runtime->heap);
}

uint64_t extmem_runtime_count(struct extmem_runtime *runtime, uint64_t objects)
{
	struct extmem_watch *watch = &runtime->watch;

	STORE(watch->objects, watch->objects + objects);
	if (runtime->watching && watch->objects >= LOAD(watch->look_at_objects))
		extmem_watch_look(watch);
	if (extmem_runtime_sample(runtime))
		return 0;
	return runtime->watching ? MAX(minus(LOAD(watch->look_at_objects), watch->objects), 1) :
				   UINT64_MAX;
}

static bool is_serving(const struct extmem_runtime *runtime, void *server)
{
	return server && (server == __builtin_thread_pointer() ||
			  LOAD(runtime->server_generation) == extmem_process_generation());
}

bool extmem_runtime_is_serving(const struct extmem_runtime *runtime)
{
	return is_serving(runtime, __atomic_load_n(&runtime->server, __ATOMIC_ACQUIRE));
}

/* A runtime need have no lock of its own. The exchange pairs with end_safe_point()'s store. */
static bool begin_safe_point(struct extmem_runtime *runtime)
{
	void *server = __atomic_load_n(&runtime->server, __ATOMIC_ACQUIRE);

	if (is_serving(runtime, server))
		return false;
	STORE(runtime->server_generation, extmem_process_generation());
	if (!__atomic_compare_exchange_n(&runtime->server, &server, __builtin_thread_pointer(),
					 false, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED))
		return false;
	extmem_heap_enter(runtime->heap);
	return true;
}

static void end_safe_point(struct extmem_runtime *runtime)
{
	if (runtime->driver.flags & EXTMEM_DRIVER_SHARED)
		extmem_heap_leave(runtime->heap);
	__atomic_store_n(&runtime->server, NULL, __ATOMIC_RELEASE);
}

bool extmem_runtime_poll(struct extmem_runtime *runtime)
{
	int ran;

	if (!extmem_pending(runtime->heap) || !begin_safe_point(runtime))
		return false;
	ran = extmem_poll(runtime->heap);
	end_safe_point(runtime);
	return ran > 0;
}

int extmem_runtime_dispatch(struct extmem_runtime *runtime)
{
	int timeout;

	if (!begin_safe_point(runtime))
		return extmem_heap_timeout(runtime->heap);
	timeout = extmem_dispatch(runtime->heap);
	end_safe_point(runtime);
	return timeout;
}

int extmem_runtime_reserve(struct extmem_runtime *runtime, uint64_t bytes)
{
	int err;

	if (!begin_safe_point(runtime))
		return LOAD(runtime->server) == __builtin_thread_pointer() ? -EAGAIN : -EBUSY;
	err = extmem_reserve(runtime->heap, bytes);
	end_safe_point(runtime);
	return err;
}

void extmem_runtime_set_stuck(struct extmem_runtime *runtime, bool stuck)
{
	struct extmem_state *state = extmem_heap_state(runtime->heap);

	if (!state)
		return;
	extmem_lock(state);
	extmem_state_flag(state, EXTMEM_HEAP_F_AWAITS_TURN, stuck && state->pace.futile_floor);
	extmem_unlock(state);
}

void extmem_runtime_pause(struct extmem_runtime *runtime __attribute__((unused)))
{
	extmem_service_stop();
}

/* A child opens its descriptors here, before the program can begin to rearrange its own. */
void extmem_runtime_resume(struct extmem_runtime *runtime)
{
	if (runtime && extmem_heap_state(runtime->heap))
		extmem_runtime_sample(runtime);
	extmem_service_start();
}

void extmem_driver_lacks(void)
{
	extmem_set_lack(LACK_RUNTIME, true);
}
