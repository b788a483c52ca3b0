// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/* The library's tracer, over the graph that lib/graph.js makes of a heap snapshot. */
#include "adapter.h"

#include <stdlib.h>

/* A row of graph.edges. An object is a node's number, and node 0 holds the roots. */
struct edge {
	uint32_t target;
	uint32_t key;
	uint32_t kind;
	uint32_t flags;
	uint32_t name;		/* an index, or where the name starts in graph.names */
	uint32_t name_len;
};

struct graph {
	struct adapter *adapter;
	const uint32_t *first;	/* each node's first edge, and one past the last node's */
	const struct edge *edges;
	const char *names;
	const uint32_t *records;	/* each node's record; out of range for none */
};

static void *object_of(uint32_t node)
{
	return (void *)(uintptr_t)node;
}

static int trace(void *ctx, struct extmem_walk *walk, void *object)
{
	const struct graph *graph = ctx;
	uintptr_t node = (uintptr_t)object;
	struct extmem_charge *charge = records_charge(graph->adapter, graph->records[node]);

	if (node && charge)
		extmem_walk_charge(walk, charge);
	for (uint32_t i = graph->first[node]; i < graph->first[node + 1]; i++) {
		const struct edge *edge = &graph->edges[i];

		extmem_walk_edge(walk, &(struct extmem_edge){
			.target = object_of(edge->target),
			.key = object_of(edge->key),
			.name = edge->name_len ? graph->names + edge->name : "",
			.name_len = edge->name_len,
			.index = edge->name,
			.kind = edge->kind,
			.flags = edge->flags,
		});
	}
	return 0;
}

static int roots(void *ctx, struct extmem_walk *walk)
{
	return trace(ctx, walk, NULL);
}

static void *column(napi_env env, napi_value graph, const char *name)
{
	napi_value array = NULL;
	void *data = NULL;

	napi_get_named_property(env, graph, name, &array);
	napi_get_typedarray_info(env, array, NULL, NULL, &data, NULL, NULL);
	return data;
}

static struct extmem_tracer tracer_of(struct adapter *adapter, napi_value value,
				      struct graph *graph)
{
	graph->adapter = adapter;
	graph->first = column(adapter->env, value, "first");
	graph->edges = column(adapter->env, value, "edges");
	graph->names = column(adapter->env, value, "names");
	graph->records = column(adapter->env, value, "records");
	return (struct extmem_tracer){ sizeof(struct extmem_tracer), graph, roots, trace };
}

/* references(graph, node, rootedOnly): [key, referrer, key, referrer...] */
napi_value js_references(napi_env env, napi_callback_info info)
{
	napi_value argv[3], list = NULL, key = NULL;
	struct adapter *adapter = adapter_args(env, info, 3, argv);
	struct extmem_reference *found;
	struct graph graph;
	const struct extmem_tracer tracer = tracer_of(adapter, argv[0], &graph);
	bool rooted = false;
	uint32_t thing = 0;
	int count;

	napi_get_value_uint32(env, argv[1], &thing);
	napi_get_value_bool(env, argv[2], &rooted);
	count = extmem_find_references(&tracer, object_of(thing), rooted ? EXTMEM_FIND_ROOTED : 0,
				       &found);
	if (count < 0)
		return js_throw(env, uv_strerror(count));
	napi_create_array(env, &list);
	for (int i = 0; i < count; i++) {
		napi_create_string_utf8(env, found[i].key, found[i].key_len, &key);
		napi_set_element(env, list, 2 * i, key);
		napi_set_element(env, list, 2 * i + 1,
				 js_number(env, (uintptr_t)found[i].referrer));
	}
	free(found);
	return list;
}

/* holders(graph, max): [{ path, objects, bytes, example }...] */
napi_value js_holders(napi_env env, napi_callback_info info)
{
	napi_value argv[2], list = NULL, row = NULL;
	struct adapter *adapter = adapter_args(env, info, 2, argv);
	struct extmem_holder *found;
	struct graph graph;
	const struct extmem_tracer tracer = tracer_of(adapter, argv[0], &graph);
	int64_t max = 0;
	int count;

	napi_get_value_int64(env, argv[1], &max);
	count = extmem_holders(&tracer, max, &found);
	if (count < 0)
		return js_throw(env, uv_strerror(count));
	napi_create_array(env, &list);
	for (int i = 0; i < count; i++) {
		napi_create_object(env, &row);
		napi_set_named_property(env, row, "path", js_string(env, found[i].path));
		napi_set_named_property(env, row, "objects", js_number(env, found[i].objects));
		napi_set_named_property(env, row, "bytes", js_number(env, found[i].bytes));
		napi_set_named_property(env, row, "example",
					js_number(env, (uintptr_t)found[i].example));
		napi_set_element(env, list, i, row);
	}
	free(found);
	return list;
}
