// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/* The native module's exports. lib/ has checked every argument that reaches them. */
#include "adapter.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

napi_value js_throw(napi_env env, const char *message)
{
	napi_throw_error(env, "ERR_EXTMEM", message);
	return NULL;
}

napi_value js_number(napi_env env, double number)
{
	napi_value value = NULL;

	napi_create_double(env, number, &value);
	return value;
}

napi_value js_boolean(napi_env env, bool flag)
{
	napi_value value = NULL;

	napi_get_boolean(env, flag, &value);
	return value;
}

napi_value js_string(napi_env env, const char *text)
{
	napi_value value = NULL;

	napi_create_string_utf8(env, text, NAPI_AUTO_LENGTH, &value);
	return value;
}

struct adapter *adapter_args(napi_env env, napi_callback_info info, size_t argc, napi_value *argv)
{
	void *adapter = NULL;

	napi_get_cb_info(env, info, &argc, argv, NULL, &adapter);
	return adapter;
}

/* NULL if the stack is full or the thread is ending. No exception is left pending. */
napi_value adapter_call(struct adapter *adapter, enum hook hook, size_t argc, napi_value *argv)
{
	napi_env env = adapter->env;
	napi_value function, result;

	if (!napi_get_reference_value(env, adapter->hooks[hook], &function) &&
	    !napi_call_function(env, function, function, argc, argv, &result))
		return result;
	napi_get_and_clear_last_exception(env, &result);
	return NULL;
}

/* Node promises no order among an ending thread's hooks and finalizers. */
void adapter_put(struct adapter *adapter)
{
	if (--adapter->users)
		return;
	extmem_objects_destroy(adapter->objects);
	free(adapter);
}

/* Where two copies of the package are loaded, bindings use the first. */
static void publish(struct adapter *adapter)
{
	napi_property_descriptor property = { .attributes = napi_default };
	napi_env env = adapter->env;
	napi_value global;

	if (!extmem_node_get(env) && extmem_node_key(env, &global, &property.name) &&
	    !napi_create_external(env, &adapter->node, NULL, NULL, &property.value))
		napi_define_properties(env, global, 1, &property);
}

static void note_pressure(void *ctx, const char *reason, const char *level)
{
	struct adapter *adapter = ctx;

	adapter->reason = reason;
	adapter->level = level;
}

/* start(name, heapTotal, heapUsed, ...hooks) */
static napi_value js_start(napi_env env, napi_callback_info info)
{
	napi_value argv[3 + HOOK_COUNT];
	struct adapter *adapter = adapter_args(env, info, 3 + HOOK_COUNT, argv);
	char name[EXTMEM_MAX_NAME + 1] = "";
	double total = 0, used = 0;
	const char *error;

	napi_get_value_string_utf8(env, argv[0], name, sizeof(name), NULL);
	napi_get_value_double(env, argv[1], &total);
	napi_get_value_double(env, argv[2], &used);
	for (int i = 0; i < HOOK_COUNT; i++)
		napi_create_reference(env, argv[3 + i], 1, &adapter->hooks[i]);
	error = driver_start(adapter, name, total, used);
	if (error)
		return js_throw(env, error);
	extmem_runtime_listen(adapter->runtime, note_pressure, adapter);
	publish(adapter);
	return NULL;
}

/* pressure(): what is still to be announced, if anything. */
static napi_value js_pressure(napi_env env, napi_callback_info info)
{
	struct adapter *adapter = adapter_args(env, info, 0, NULL);
	napi_value pressure = NULL;

	if (!adapter->reason || napi_create_object(env, &pressure))
		return NULL;
	napi_set_named_property(env, pressure, "reason", js_string(env, adapter->reason));
	napi_set_named_property(env, pressure, "level", js_string(env, adapter->level));
	adapter->reason = NULL;
	return pressure;
}

/* settle(): the finalizers that the last collection queued have run. */
static napi_value js_settle(napi_env env, napi_callback_info info)
{
	driver_settle(adapter_args(env, info, 0, NULL));
	return NULL;
}

/* watch() */
static napi_value js_watch(napi_env env, napi_callback_info info)
{
	struct adapter *adapter = adapter_args(env, info, 0, NULL);
	int err = adapter->runtime ? extmem_runtime_watch(adapter->runtime) : 0;

	return err ? js_throw(env, uv_strerror(err)) : NULL;
}

/* reserve(bytes) */
static napi_value js_reserve(napi_env env, napi_callback_info info)
{
	napi_value size;
	struct adapter *adapter = adapter_args(env, info, 1, &size);
	int64_t bytes = 0;

	napi_get_value_int64(env, size, &bytes);
	return js_boolean(env, adapter->runtime && driver_reserve(adapter, bytes));
}

/* exclusively(function): call it while no other thread is in such a call. */
static napi_value js_exclusively(napi_env env, napi_callback_info info)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	napi_value function, result = NULL;

	adapter_args(env, info, 1, &function);
	pthread_mutex_lock(&lock);
	napi_call_function(env, function, function, 0, NULL, &result);
	pthread_mutex_unlock(&lock);
	return result;
}

struct stats {
	napi_env env;
	napi_value figures, types;
	uint32_t type_count;
};

static void put_number(void *ctx, const char *name, uint64_t value)
{
	struct stats *stats = ctx;

	napi_set_named_property(stats->env, stats->figures, name, js_number(stats->env, value));
}

static void put_text(void *ctx, const char *name, const char *value)
{
	struct stats *stats = ctx;

	napi_set_named_property(stats->env, stats->figures, name, js_string(stats->env, value));
}

static void put_flag(void *ctx, const char *name, bool value)
{
	struct stats *stats = ctx;

	napi_set_named_property(stats->env, stats->figures, name, js_boolean(stats->env, value));
}

static void put_type(void *ctx, const char *name, uint64_t bytes, uint64_t objects)
{
	struct stats *stats = ctx, type = { .env = stats->env };

	napi_create_object(type.env, &type.figures);
	put_text(&type, "name", name);
	put_number(&type, "bytes", bytes);
	put_number(&type, "objects", objects);
	napi_set_element(type.env, stats->types, stats->type_count++, type.figures);
}

/* stats(), under the library's own names */
static napi_value js_stats(napi_env env, napi_callback_info info)
{
	const struct extmem_report report = { sizeof(report), put_number, put_text, put_flag,
					      put_type };
	struct extmem_runtime *runtime = adapter_args(env, info, 0, NULL)->runtime;
	struct stats stats = { .env = env };

	napi_create_object(env, &stats.figures);
	napi_create_array(env, &stats.types);
	napi_set_named_property(env, stats.figures, "types", stats.types);
	if (!runtime || extmem_runtime_report(runtime, &report, &stats))
		return js_throw(env, "the heap has ended");
	return stats.figures;
}

static void env_ended(napi_env env, void *data, void *hint)
{
	adapter_put(data);
}

NAPI_MODULE_INIT()
{
	struct adapter *adapter = calloc(1, sizeof(*adapter));
	const napi_property_descriptor methods[] = {
		{ "start", .method = js_start, .data = adapter },
		{ "exclusively", .method = js_exclusively, .data = adapter },
		{ "stats", .method = js_stats, .data = adapter },
		{ "reserve", .method = js_reserve, .data = adapter },
		{ "pressure", .method = js_pressure, .data = adapter },
		{ "settle", .method = js_settle, .data = adapter },
		{ "watch", .method = js_watch, .data = adapter },
		{ "record", .method = js_record, .data = adapter },
		{ "type", .method = js_type, .data = adapter },
		{ "set", .method = js_set, .data = adapter },
		{ "get", .method = js_get, .data = adapter },
		{ "references", .method = js_references, .data = adapter },
		{ "holders", .method = js_holders, .data = adapter },
	};

	if (adapter)
		adapter->objects = extmem_objects_create();
	if (!adapter || !adapter->objects ||
	    napi_set_instance_data(env, adapter, env_ended, NULL)) {
		extmem_objects_destroy(adapter ? adapter->objects : NULL);
		free(adapter);
		return js_throw(env, "out of memory");
	}
	adapter->node.size = sizeof(adapter->node);
	adapter->node.api = extmem_api();
	adapter->node.attach = records_attach;
	adapter->env = env;
	adapter->users = 1;
	napi_define_properties(env, exports, sizeof(methods) / sizeof(methods[0]), methods);
	napi_set_named_property(env, exports, "onFirstThread",
				js_boolean(env, gettid() == getpid()));
	return exports;
}
