// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/*
 * The charge of each object. napi_wrap() has one slot an object, which is the
 * binding's, so lib/records.js maps objects to the numbers of these records.
 */
#include "adapter.h"

static struct extmem_object *record_named(struct adapter *adapter, napi_value number)
{
	uint32_t id;

	return napi_get_value_uint32(adapter->env, number, &id) ? NULL :
	       extmem_object_at(adapter->objects, id);
}

struct extmem_charge *records_charge(struct adapter *adapter, uint32_t id)
{
	struct extmem_object *record = extmem_object_at(adapter->objects, id);

	return record ? &record->charge : NULL;
}

/*
 * This runs inside a collection, where Node-API is out of bounds. Ours is being timed,
 * and freeing costs the same however seldom we collect, so that waits until after it.
 */
static void object_died(napi_env env, void *data, void *hint)
{
	struct adapter *adapter = hint;

	if (adapter->runtime && extmem_runtime_is_serving(adapter->runtime))
		extmem_object_free_later(adapter->objects, data);
	else
		extmem_object_free(adapter->objects, data);
	adapter_put(adapter);
}

struct extmem_charge *records_attach(const struct extmem_node *node, napi_value object,
				     void (*finalize)(void *data), void *data)
{
	struct adapter *adapter = container_of(node, struct adapter, node);
	struct extmem_object *record;

	if (!node->heap || !object)
		return NULL;
	record = record_named(adapter, adapter_call(adapter, HOOK_RECORD_OF, 1, &object));
	if (!record || (finalize && record->finalize))
		return NULL;
	if (finalize) {
		record->finalize = finalize;
		record->data = data;
	}
	driver_poll(adapter);
	return &record->charge;
}

/* record(object): the number of a new record, which ends with the object. */
napi_value js_record(napi_env env, napi_callback_info info)
{
	napi_value object, id = NULL;
	struct adapter *adapter = adapter_args(env, info, 1, &object);
	struct extmem_object *record = extmem_object_new(adapter->objects, NULL);

	if (!record)
		return js_throw(env, "out of memory");
	if (napi_add_finalizer(env, object, record, object_died, adapter, NULL)) {
		extmem_object_free(adapter->objects, record);
		return js_throw(env, "the value cannot carry a size");
	}
	adapter->users++;
	napi_create_uint32(env, record->id, &id);
	return id;
}

/* type(name, isClass): its number. Each name is asked for once. */
napi_value js_type(napi_env env, napi_callback_info info)
{
	napi_value argv[2];
	struct adapter *adapter = adapter_args(env, info, 2, argv);
	char name[2 * EXTMEM_MAX_NAME];
	struct extmem_type *type;
	bool is_class = false;
	uint32_t id = 0;
	size_t len = 0;

	if (!adapter->runtime)
		return js_throw(env, "the heap has ended");
	napi_get_value_string_utf8(env, argv[0], name, sizeof(name), &len);
	napi_get_value_bool(env, argv[1], &is_class);
	type = is_class ? extmem_runtime_class_type(adapter->runtime, name, len, "Object") :
			  extmem_runtime_type(adapter->runtime, name, len);
	if (!type)
		return js_throw(env, extmem_last_error());
	while (id < adapter->type_count && adapter->types[id] != type)
		id++;
	if (id == adapter->type_count)
		adapter->types[adapter->type_count++] = type;
	return js_number(env, id);
}

/* set(record, bytes, type). With no type it keeps the record's, or returns true if it has none. */
napi_value js_set(napi_env env, napi_callback_info info)
{
	napi_value argv[3];
	struct adapter *adapter = adapter_args(env, info, 3, argv);
	struct extmem_object *record = record_named(adapter, argv[0]);
	struct extmem_type *type;
	int64_t bytes = 0;
	uint32_t id;
	int status;

	if (!record || !adapter->runtime)
		return js_throw(env, "the heap has ended");
	napi_get_value_int64(env, argv[1], &bytes);
	if (!bytes) {
		extmem_release(&record->charge);
		return NULL;
	}
	type = napi_get_value_uint32(env, argv[2], &id) ?
	       extmem_runtime_type_of(adapter->runtime, &record->charge) : adapter->types[id];
	if (!type)
		return js_boolean(env, true);
	status = extmem_set(&record->charge, type, bytes);
	if (status < 0)
		return js_throw(env, uv_strerror(status));
	driver_poll(adapter);
	return NULL;
}

/* get(record) */
napi_value js_get(napi_env env, napi_callback_info info)
{
	napi_value id;
	struct adapter *adapter = adapter_args(env, info, 1, &id);
	struct extmem_object *record = record_named(adapter, id);

	return js_number(env, record ? extmem_get(&record->charge) : 0);
}
