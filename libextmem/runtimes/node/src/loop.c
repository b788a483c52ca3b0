// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/*
 * A heap's life in the event loop, and its safe points.
 *
 * Most bindings free their memory in the immediates that follow a collection, so
 * every collection is answered as late, and ends when those have run.
 */
#include "adapter.h"

static enum extmem_answer collect(void *ctx, const struct extmem_request *request)
{
	bool full = request->kind == EXTMEM_FULL;
	struct adapter *adapter = ctx;
	napi_env env = adapter->env;
	napi_handle_scope scope;
	napi_value argv[4];

	if (napi_open_handle_scope(env, &scope))
		return EXTMEM_DECLINED;
	argv[0] = js_boolean(env, full);
	argv[1] = js_boolean(env, adapter->settling);
	argv[2] = js_string(env, extmem_reason_name(request->reason));
	argv[3] = js_boolean(env, request->level == EXTMEM_CRITICAL);
	/* Caches are old objects: dropping them helps only a full collection. */
	adapter->late = adapter_call(adapter, HOOK_COLLECT,
				     full && request->reason >= EXTMEM_REASON_CEILING ? 4 : 2,
				     argv);
	napi_close_handle_scope(env, scope);
	adapter->settling |= adapter->late;
	adapter->kind = request->kind;
	return adapter->late ? EXTMEM_LATE : EXTMEM_DECLINED;
}

static void end_collection(struct adapter *adapter)
{
	if (!adapter->late)
		return;
	adapter->late = false;
	extmem_watch_collected(adapter->watch);
	extmem_collected(adapter->node.heap, adapter->kind);
}

/* settle(): the finalizers that the last collection queued have run. */
napi_value js_settle(napi_env env, napi_callback_info info)
{
	struct adapter *adapter = adapter_args(env, info, 0, NULL);

	adapter->settling = false;
	end_collection(adapter);
	return NULL;
}

/*
 * The script may never yield, so do not wait for the immediates. The records that
 * it charges were finalized straight after the collection.
 */
void loop_safe_point(struct adapter *adapter)
{
	if (adapter->serving)
		return;
	end_collection(adapter);
	if (!extmem_pending(adapter->node.heap))
		return;
	adapter->serving = true;
	extmem_poll(adapter->node.heap);
	adapter->serving = false;
	records_finalize_dead(adapter);
}

static int dispatch(struct adapter *adapter)
{
	int timeout;

	adapter->serving = true;
	timeout = extmem_dispatch(adapter->node.heap);
	adapter->serving = false;
	records_finalize_dead(adapter);
	return timeout;
}

static void on_readable(uv_poll_t *handle, int status, int events)
{
	dispatch(handle->data);
}

/* Ending the sleep is all that it is for. */
static void on_alarm(uv_timer_t *handle)
{
}

static void before_sleep(uv_prepare_t *handle)
{
	struct adapter *adapter = handle->data;
	int timeout = extmem_heap_timeout(adapter->node.heap);

	if (!timeout)
		timeout = dispatch(adapter);
	/* An immediate that does not keep the loop alive does not keep it awake either. */
	if (adapter->settling)
		timeout = 0;
	if (timeout < 0)
		uv_timer_stop(&adapter->alarm);
	else
		uv_timer_start(&adapter->alarm, on_alarm, timeout, 0);
}

static void on_closed(uv_handle_t *handle)
{
	struct adapter *adapter = handle->data;

	if (--adapter->handles)
		return;
	napi_remove_async_cleanup_hook(adapter->cleanup);
	adapter_put(adapter);
}

static void end_heap(struct adapter *adapter)
{
	extmem_watch_destroy(adapter->watch);
	extmem_heap_destroy(adapter->node.heap);
	adapter->node.heap = NULL;
	adapter->late = false;
}

static void loop_stop(napi_async_cleanup_hook_handle cleanup, void *arg)
{
	struct adapter *adapter = arg;

	uv_close((uv_handle_t *)&adapter->readable, on_closed);
	uv_close((uv_handle_t *)&adapter->before_sleep, on_closed);
	uv_close((uv_handle_t *)&adapter->alarm, on_closed);
	end_heap(adapter);
}

static void adopt(struct adapter *adapter, void *handle)
{
	uv_handle_set_data(handle, adapter);
	uv_unref(handle);
	adapter->handles++;
}

/* Returns NULL, or why it failed. */
const char *loop_start(struct adapter *adapter, const char *name)
{
	const struct extmem_heap_opts opts = {
		.size = sizeof(opts),
		.name = name,
		.ctx = adapter,
		.collect = collect,
		.flags = EXTMEM_HEAP_YOUNG,
	};
	uv_loop_t *loop;
	int fd, err;

	if (napi_get_uv_event_loop(adapter->env, &loop))
		return "there is no event loop";
	if (extmem_heap_create(&opts, &adapter->node.heap))
		return extmem_last_error();
	fd = extmem_heap_fd(adapter->node.heap);
	err = fd < 0 ? fd : uv_poll_init(loop, &adapter->readable, fd);
	if (err) {
		end_heap(adapter);
		return uv_strerror(err);
	}
	uv_prepare_init(loop, &adapter->before_sleep);
	uv_timer_init(loop, &adapter->alarm);
	adopt(adapter, &adapter->readable);
	adopt(adapter, &adapter->before_sleep);
	adopt(adapter, &adapter->alarm);
	uv_poll_start(&adapter->readable, UV_READABLE, on_readable);
	uv_prepare_start(&adapter->before_sleep, before_sleep);
	napi_add_async_cleanup_hook(adapter->env, loop_stop, adapter, &adapter->cleanup);
	adapter->users++;
	return NULL;
}

/* watch(). V8 maps its heap itself, so the allocator holds no managed bytes. */
napi_value js_watch(napi_env env, napi_callback_info info)
{
	const struct extmem_watch_opts opts = { sizeof(opts), .flags = EXTMEM_WATCH_THREAD };
	struct adapter *adapter = adapter_args(env, info, 0, NULL);
	int err = 0;

	if (!adapter->watch)
		err = extmem_watch_create(adapter->node.heap, &opts, &adapter->watch);
	return err ? js_throw(env, uv_strerror(err)) : NULL;
}
