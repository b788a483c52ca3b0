// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/* The native module's exports. lib/ has checked every argument that reaches them. */
#include "adapter.h"

#include <pthread.h>
#include <stdlib.h>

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
	records_free(adapter);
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

/* start(name, ...hooks) */
static napi_value js_start(napi_env env, napi_callback_info info)
{
	napi_value argv[1 + HOOK_COUNT];
	struct adapter *adapter = adapter_args(env, info, 1 + HOOK_COUNT, argv);
	char name[EXTMEM_MAX_NAME + 1] = "";
	const char *error;

	napi_get_value_string_utf8(env, argv[0], name, sizeof(name), NULL);
	for (int i = 0; i < HOOK_COUNT; i++)
		napi_create_reference(env, argv[1 + i], 1, &adapter->hooks[i]);
	error = loop_start(adapter, name);
	if (error)
		return js_throw(env, error);
	publish(adapter);
	return NULL;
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

static napi_value type_stats(napi_env env, struct extmem_heap *heap)
{
	struct extmem_type_stats stats = { .size = sizeof(stats) };
	napi_value types = NULL, type = NULL;

	napi_create_array(env, &types);
	for (unsigned int i = 0; !extmem_type_stats(heap, i, &stats); i++) {
		napi_create_object(env, &type);
		napi_set_named_property(env, type, "name", js_string(env, stats.name));
		napi_set_named_property(env, type, "bytes", js_number(env, stats.bytes));
		napi_set_named_property(env, type, "objects", js_number(env, stats.objects));
		napi_set_element(env, types, i, type);
	}
	return types;
}

/* stats(), under the library's own names */
static napi_value js_stats(napi_env env, napi_callback_info info)
{
	struct extmem_heap *heap = adapter_args(env, info, 0, NULL)->node.heap;
	struct extmem_stats stats = { .size = sizeof(stats) };
	napi_value result = NULL;
	const char *name;
	uint64_t value;

	if (!heap || extmem_stats(heap, &stats))
		return js_throw(env, "the heap has ended");
	napi_create_object(env, &result);
	for (unsigned int i = 0; (name = extmem_stats_field(&stats, i, &value)); i++)
		napi_set_named_property(env, result, name, js_number(env, value));
	napi_set_named_property(env, result, "mode", js_string(env, extmem_mode_name(stats.mode)));
	napi_set_named_property(env, result, "why", js_string(env, stats.why));
	napi_set_named_property(env, result, "stalled", js_boolean(env, stats.stalled));
	napi_set_named_property(env, result, "types", type_stats(env, heap));
	return result;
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
		{ "settle", .method = js_settle, .data = adapter },
		{ "watch", .method = js_watch, .data = adapter },
		{ "record", .method = js_record, .data = adapter },
		{ "type", .method = js_type, .data = adapter },
		{ "set", .method = js_set, .data = adapter },
		{ "get", .method = js_get, .data = adapter },
		{ "references", .method = js_references, .data = adapter },
		{ "holders", .method = js_holders, .data = adapter },
	};

	if (!adapter || napi_set_instance_data(env, adapter, env_ended, NULL)) {
		free(adapter);
		return js_throw(env, "out of memory");
	}
	adapter->node.size = sizeof(adapter->node);
	adapter->node.api = extmem_api();
	adapter->node.attach = records_attach;
	adapter->env = env;
	adapter->users = 1;
	napi_define_properties(env, exports, sizeof(methods) / sizeof(methods[0]), methods);
	return exports;
}
