// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/*
 * The driver for Node: a heap's life in the event loop, and its safe points.
 *
 * Most bindings free their memory in the immediates that follow a collection, so one that
 * starts from the loop is answered as late, and ends when those have run. If the loop does
 * not turn, V8 is interrupted instead, which allows only a full collection.
 */
#include "adapter.h"

#define STUCK_NS	20000000

/* V8 may run an interrupt after the heap that asked for it has ended, so it carries no pointer. */
static __thread struct adapter *adapters;

static enum extmem_answer collect(void *ctx, const struct extmem_request *request)
{
	struct adapter *adapter = ctx;
	napi_handle_scope scope;
	napi_value full;
	bool ran;

	if (adapter->interrupted) {
		isolate_collect(adapter->isolate);
		extmem_collected(adapter->node.heap, EXTMEM_FULL);
	} else {
		if (napi_open_handle_scope(adapter->env, &scope))
			return EXTMEM_DECLINED;
		full = js_boolean(adapter->env, request->kind == EXTMEM_FULL);
		ran = adapter_call(adapter, HOOK_COLLECT, 1, &full);
		napi_close_handle_scope(adapter->env, scope);
		if (!ran)
			return EXTMEM_DECLINED;
	}
	adapter->unsettled = true;
	adapter->collected_at = uv_hrtime();
	if (!adapter->interrupted && !adapter->reserving)
		return EXTMEM_LATE;
	extmem_objects_bury(adapter->objects);
	return EXTMEM_DONE;
}

/* Node runs the finalizers that a collection queued before any immediate. */
static void finish_safe_point(struct adapter *adapter)
{
	napi_handle_scope scope;

	extmem_objects_bury(adapter->objects);
	if (!adapter->unsettled || adapter->settling ||
	    napi_open_handle_scope(adapter->env, &scope))
		return;
	adapter->settling = adapter_call(adapter, HOOK_SETTLE_LATER, 0, NULL);
	napi_close_handle_scope(adapter->env, scope);
	if (!adapter->settling)
		driver_settle(adapter);
}

/* The immediate that follows a collection has come. */
void driver_settle(struct adapter *adapter)
{
	adapter->settling = false;
	adapter->unsettled = false;
	if (adapter->runtime)
		extmem_runtime_collected(adapter->runtime);
}

/*
 * The script may never yield, so do not wait for the immediates. The objects that
 * it charges were finalized straight after the collection.
 */
void driver_poll(struct adapter *adapter)
{
	if (extmem_runtime_is_serving(adapter->runtime))
		return;
	extmem_runtime_collected(adapter->runtime);
	if (extmem_runtime_poll(adapter->runtime))
		finish_safe_point(adapter);
}

bool driver_reserve(struct adapter *adapter, uint64_t bytes)
{
	int err;

	if (extmem_runtime_is_serving(adapter->runtime))
		return false;
	extmem_runtime_collected(adapter->runtime);
	adapter->reserving = true;
	err = extmem_runtime_reserve(adapter->runtime, bytes);
	adapter->reserving = false;
	finish_safe_point(adapter);
	return !err;
}

static void answer_interrupt(struct adapter *adapter)
{
	struct extmem_runtime *runtime = adapter->runtime;

	__atomic_store_n(&adapter->interrupting, false, __ATOMIC_RELAXED);
	if (extmem_runtime_is_serving(runtime))
		return;
	extmem_runtime_sample(runtime);
	/* The loop stopped turning before the last collection's immediate. */
	if (adapter->settling && uv_hrtime() - adapter->collected_at > STUCK_NS)
		extmem_runtime_collected(runtime);
	if (!adapter->stuck && !extmem_runtime_is_overdue(runtime))
		return;
	adapter->interrupted = true;
	if (extmem_runtime_poll(runtime)) {
		extmem_runtime_set_stuck(runtime, adapter->stuck);
		adapter->stuck = true;
	}
	adapter->interrupted = false;
}

static void on_interrupt(struct isolate *isolate, void *unused)
{
	for (struct adapter *adapter = adapters; adapter; adapter = adapter->next)
		if (adapter->isolate == isolate)
			answer_interrupt(adapter);
}

/* Whichever comes first answers: the loop's next turn, or the interrupt. */
static void reach(void *ctx, enum extmem_reach why)
{
	struct adapter *adapter = ctx;

	if (why == EXTMEM_REACH_SAMPLE)
		__atomic_store_n(&adapter->sample_owed, true, __ATOMIC_RELAXED);
	uv_async_send(&adapter->waker);
	if (adapter->isolate &&
	    !__atomic_exchange_n(&adapter->interrupting, true, __ATOMIC_RELAXED))
		isolate_interrupt(adapter->isolate, on_interrupt);
}

static uint64_t managed(void *ctx)
{
	struct adapter *adapter = ctx;

	__atomic_store_n(&adapter->sample_owed, false, __ATOMIC_RELAXED);
	return adapter->knows_heap ? isolate_heap_bytes(adapter->isolate) : 0;
}

static void turn(struct adapter *adapter)
{
	if (adapter->stuck)
		extmem_runtime_set_stuck(adapter->runtime, false);
	adapter->stuck = false;
	if (__atomic_load_n(&adapter->sample_owed, __ATOMIC_RELAXED))
		extmem_runtime_sample(adapter->runtime);
	if (!extmem_heap_timeout(adapter->node.heap))
		extmem_runtime_dispatch(adapter->runtime);
	finish_safe_point(adapter);
}

static void on_wake(uv_async_t *handle)
{
	turn(handle->data);
}

/* Ending the sleep is all that it is for. */
static void on_alarm(uv_timer_t *handle)
{
}

static void before_sleep(uv_prepare_t *handle)
{
	struct adapter *adapter = handle->data;

	turn(adapter);
	/* An immediate that does not keep the loop alive does not keep it awake either. */
	if (adapter->settling || !extmem_heap_timeout(adapter->node.heap))
		uv_timer_start(&adapter->alarm, on_alarm, 0, 0);
}

static void on_closed(uv_handle_t *handle)
{
	struct adapter *adapter = handle->data;

	if (--adapter->handles)
		return;
	napi_remove_async_cleanup_hook(adapter->cleanup);
	adapter_put(adapter);
}

static void stop(napi_async_cleanup_hook_handle cleanup, void *arg)
{
	struct adapter *adapter = arg, **link = &adapters;

	while (*link && *link != adapter)
		link = &(*link)->next;
	if (*link)
		*link = adapter->next;
	extmem_runtime_destroy(adapter->runtime);
	adapter->runtime = NULL;
	adapter->node.heap = NULL;
	uv_close((uv_handle_t *)&adapter->waker, on_closed);
	uv_close((uv_handle_t *)&adapter->before_sleep, on_closed);
	uv_close((uv_handle_t *)&adapter->alarm, on_closed);
}

static void adopt(struct adapter *adapter, void *handle)
{
	uv_handle_set_data(handle, adapter);
	uv_unref(handle);
	adapter->handles++;
}

static const struct extmem_driver driver = {
	.size = sizeof(driver),
	.name = "node",
	.abilities = EXTMEM_CAN_YOUNG | EXTMEM_CAN_BUSY | EXTMEM_CAN_ASLEEP | EXTMEM_CAN_THREADS,
	.flags = EXTMEM_DRIVER_LOOP | EXTMEM_DRIVER_MAPPED,
	.reach = reach,
	.collect = collect,
	.managed = managed,
};

/* Returns NULL, or why it failed. The sizes are process.memoryUsage()'s. */
const char *driver_start(struct adapter *adapter, const char *name, double heap_total,
			 double heap_used)
{
	uv_loop_t *loop;

	adapter->isolate = isolate_current();
	adapter->knows_heap = adapter->isolate &&
			      isolate_agrees(adapter->isolate, heap_total, heap_used);
	if (!adapter->knows_heap)
		extmem_driver_lacks();
	if (napi_get_uv_event_loop(adapter->env, &loop) ||
	    uv_async_init(loop, &adapter->waker, on_wake))
		return "there is no event loop";
	uv_prepare_init(loop, &adapter->before_sleep);
	uv_timer_init(loop, &adapter->alarm);
	adopt(adapter, &adapter->waker);
	adopt(adapter, &adapter->before_sleep);
	adopt(adapter, &adapter->alarm);
	napi_add_async_cleanup_hook(adapter->env, stop, adapter, &adapter->cleanup);
	adapter->users++;
	if (extmem_runtime_create(&driver, name, adapter, &adapter->runtime))
		return extmem_last_error();
	adapter->node.heap = extmem_runtime_heap(adapter->runtime);
	adapter->next = adapters;
	adapters = adapter;
	uv_prepare_start(&adapter->before_sleep, before_sleep);
	return NULL;
}
