/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
#ifndef EXTMEM_NODE_ADAPTER_H
#define EXTMEM_NODE_ADAPTER_H

/*
 * Only a module of the experimental version has its finalizers run inside a
 * collection; the others wait for the event loop. No experimental call is used,
 * and a Node that does not know the version runs them late.
 */
#define NAPI_EXPERIMENTAL
#define NODE_API_EXPERIMENTAL_NO_WARNING
#define NODE_API_EXPERIMENTAL_NOGC_ENV_OPT_OUT

#include <extmem/node.h>
#include <extmem/script.h>
#include <uv.h>

#include "isolate.h"

#define container_of(ptr, type, member) ((type *)((char *)(ptr) - offsetof(type, member)))

/* The functions that lib/heap.js gives to start(). */
enum hook {
	HOOK_COLLECT,
	HOOK_SETTLE_LATER,
	HOOK_RECORD_OF,
	HOOK_COUNT,
};

/* One for each thread of JavaScript, and but for two flags touched by no other. */
struct adapter {
	struct extmem_node node;
	napi_env env;
	napi_ref hooks[HOOK_COUNT];
	size_t users;		/* the environment, the loop and each finalizer */

	/* driver.c */
	struct extmem_runtime *runtime;	/* NULL once the thread is ending */
	struct adapter *next;		/* on this thread */
	struct isolate *isolate;
	bool knows_heap;		/* V8's figures can be read */
	uv_async_t waker;
	uv_prepare_t before_sleep;
	uv_timer_t alarm;
	napi_async_cleanup_hook_handle cleanup;
	unsigned int handles;
	bool interrupting, sample_owed;	/* the service thread sets these */
	bool interrupted, reserving;	/* where this safe point is */
	bool stuck;			/* an interrupt has collected since the loop last turned */
	bool unsettled;			/* a collection's finalizers may still be queued */
	bool settling;			/* an immediate is due to call settle() */
	uint64_t collected_at;

	/* The script's API. */
	struct extmem_objects *objects;
	struct extmem_type *types[EXTMEM_MAX_TYPES];
	uint32_t type_count;
	const char *reason, *level;	/* of pressure that is still to be announced */
};

/* addon.c */
struct adapter *adapter_args(napi_env env, napi_callback_info info, size_t argc, napi_value *argv);
napi_value adapter_call(struct adapter *adapter, enum hook hook, size_t argc, napi_value *argv);
void adapter_put(struct adapter *adapter);
napi_value js_throw(napi_env env, const char *message);
napi_value js_number(napi_env env, double number);
napi_value js_boolean(napi_env env, bool flag);
napi_value js_string(napi_env env, const char *text);

/* driver.c */
const char *driver_start(struct adapter *adapter, const char *name, double heap_total,
			 double heap_used);
void driver_poll(struct adapter *adapter);
bool driver_reserve(struct adapter *adapter, uint64_t bytes);
void driver_settle(struct adapter *adapter);

/* records.c */
struct extmem_charge *records_charge(struct adapter *adapter, uint32_t id);
struct extmem_charge *records_attach(const struct extmem_node *node, napi_value object,
				     void (*finalize)(void *data), void *data);
napi_value js_record(napi_env env, napi_callback_info info);
napi_value js_type(napi_env env, napi_callback_info info);
napi_value js_set(napi_env env, napi_callback_info info);
napi_value js_get(napi_env env, napi_callback_info info);

/* search.c */
napi_value js_references(napi_env env, napi_callback_info info);
napi_value js_holders(napi_env env, napi_callback_info info);

#endif /* EXTMEM_NODE_ADAPTER_H */
