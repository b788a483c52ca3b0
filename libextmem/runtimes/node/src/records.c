// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/*
 * The charge of each object. napi_wrap() has one slot an object, which is the
 * binding's, so lib/heap.js maps objects to the numbers of these records.
 */
#include "adapter.h"

#include <stdlib.h>

#define CHUNK		1024
#define MAX_RECORDS	(1U << 30)

struct record {
	struct extmem_charge charge;
	void (*finalize)(void *data);
	void *data;
	struct record *next;	/* among the spare or the dead */
	uint32_t id;
};

static struct record *record_at(struct adapter *adapter, uint32_t id)
{
	return id < adapter->records ? &adapter->chunks[id / CHUNK][id % CHUNK] : NULL;
}

struct extmem_charge *records_charge(struct adapter *adapter, uint32_t id)
{
	struct record *record = record_at(adapter, id);

	return record ? &record->charge : NULL;
}

static struct record *record_named(struct adapter *adapter, napi_value number)
{
	uint32_t id;

	return napi_get_value_uint32(adapter->env, number, &id) ? NULL : record_at(adapter, id);
}

/* Bindings keep pointers to charges, so records come in chunks that never move. */
static bool records_grow(struct adapter *adapter)
{
	size_t count = adapter->records / CHUNK;
	struct record **chunks;

	if (adapter->records == MAX_RECORDS)
		return false;
	chunks = reallocarray(adapter->chunks, count + 1, sizeof(void *));
	if (!chunks)
		return false;
	adapter->chunks = chunks;
	chunks[count] = calloc(CHUNK, sizeof(struct record));
	return chunks[count];
}

static struct record *record_get(struct adapter *adapter)
{
	struct record *record = adapter->spare;

	if (record) {
		adapter->spare = record->next;
	} else {
		if (adapter->records % CHUNK == 0 && !records_grow(adapter))
			return NULL;
		record = record_at(adapter, adapter->records++);
		record->id = adapter->records - 1;
	}
	adapter->users++;
	return record;
}

static void record_put(struct adapter *adapter, struct record *record)
{
	extmem_release(&record->charge);
	if (record->finalize)
		record->finalize(record->data);
	record->finalize = NULL;
	record->next = adapter->spare;
	adapter->spare = record;
	adapter_put(adapter);
}

/*
 * This runs inside a collection, where Node-API is out of bounds. Ours is being timed,
 * and freeing costs the same however seldom we collect, so that waits until after it.
 */
static void object_died(napi_env env, void *data, void *hint)
{
	struct adapter *adapter = hint;
	struct record *record = data;

	if (!adapter->serving) {
		record_put(adapter, record);
		return;
	}
	record->next = adapter->dead;
	adapter->dead = record;
}

void records_finalize_dead(struct adapter *adapter)
{
	while (adapter->dead) {
		struct record *record = adapter->dead;

		adapter->dead = record->next;
		record_put(adapter, record);
	}
}

void records_free(struct adapter *adapter)
{
	for (uint32_t id = 0; id < adapter->records; id += CHUNK)
		free(adapter->chunks[id / CHUNK]);
	free(adapter->chunks);
}

struct extmem_charge *records_attach(const struct extmem_node *node, napi_value object,
				     void (*finalize)(void *data), void *data)
{
	struct adapter *adapter = container_of(node, struct adapter, node);
	struct record *record;

	if (!node->heap || !object)
		return NULL;
	record = record_named(adapter, adapter_call(adapter, HOOK_RECORD_OF, 1, &object));
	if (!record || (finalize && record->finalize))
		return NULL;
	if (finalize) {
		record->finalize = finalize;
		record->data = data;
	}
	loop_safe_point(adapter);
	return &record->charge;
}

/* record(object): the number of a new record, which ends with the object. */
napi_value js_record(napi_env env, napi_callback_info info)
{
	napi_value object, id = NULL;
	struct adapter *adapter = adapter_args(env, info, 1, &object);
	struct record *record = record_get(adapter);

	if (!record)
		return js_throw(env, "out of memory");
	if (napi_add_finalizer(env, object, record, object_died, adapter, NULL)) {
		record_put(adapter, record);
		return js_throw(env, "the value cannot carry a size");
	}
	napi_create_uint32(env, record->id, &id);
	return id;
}

/* type(name): its number. Each name is asked for once. */
napi_value js_type(napi_env env, napi_callback_info info)
{
	napi_value text;
	struct adapter *adapter = adapter_args(env, info, 1, &text);
	char name[EXTMEM_MAX_NAME + 1] = "";
	struct extmem_type *type;
	uint32_t id = 0;

	napi_get_value_string_utf8(env, text, name, sizeof(name), NULL);
	if (extmem_type(adapter->node.heap, name, NULL, &type))
		return js_throw(env, extmem_last_error());
	/* Strings that differ only in a lone surrogate are one name. */
	while (id < adapter->type_count && adapter->types[id] != type)
		id++;
	if (id == adapter->type_count)
		adapter->types[adapter->type_count++] = type;
	return js_number(env, id);
}

/* set(record, bytes, type). With no bytes the type is not read. */
napi_value js_set(napi_env env, napi_callback_info info)
{
	napi_value argv[3];
	struct adapter *adapter = adapter_args(env, info, 3, argv);
	struct record *record = record_named(adapter, argv[0]);
	uint32_t type = 0;
	int64_t bytes = 0;
	int status;

	if (!record || !adapter->node.heap)
		return js_throw(env, "the heap has ended");
	napi_get_value_int64(env, argv[1], &bytes);
	if (!bytes) {
		extmem_release(&record->charge);
		return NULL;
	}
	napi_get_value_uint32(env, argv[2], &type);
	status = extmem_set(&record->charge, adapter->types[type], bytes);
	if (status < 0)
		return js_throw(env, uv_strerror(status));
	loop_safe_point(adapter);
	return NULL;
}

/* get(record) */
napi_value js_get(napi_env env, napi_callback_info info)
{
	napi_value id;
	struct adapter *adapter = adapter_args(env, info, 1, &id);
	struct record *record = record_named(adapter, id);

	return js_number(env, record ? extmem_get(&record->charge) : 0);
}
