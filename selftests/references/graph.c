// SPDX-License-Identifier: GPL-2.0-only

#include <assert.h>
#include <stdlib.h>

#include "graph.h"

static int trace(void *ctx, struct extmem_walk *walk, void *pointer)
{
	struct object *object = pointer;

	(void)ctx;
	object->traced++;
	for (struct link *link = object->first; link; link = link->next) {
		struct extmem_edge edge = link->edge;

		if (!extmem_walk_wants_name(walk, edge.target))
			edge.name = NULL;
		if (extmem_walk_edge(walk, &edge) == 1)
			((struct object *)edge.target)->announced++;
	}
	extmem_walk_charge(walk, &object->charges[0]);
	extmem_walk_charge(walk, &object->charges[1]);
	return 0;
}

static int roots(void *ctx, struct extmem_walk *walk)
{
	return trace(ctx, walk, &((struct graph *)ctx)->roots);
}

static enum extmem_answer decline(void *ctx, const struct extmem_request *request)
{
	(void)ctx;
	(void)request;
	return EXTMEM_DECLINED;
}

void graph_init(struct graph *graph, size_t capacity)
{
	struct extmem_heap_opts opts = { .size = sizeof(opts), .collect = decline };

	*graph = (struct graph){
		.tracer = { sizeof(graph->tracer), graph, roots, trace },
		.objects = calloc(capacity, sizeof(struct object)),
		.links = calloc(capacity, sizeof(struct link)),
		.capacity = capacity,
	};
	if (!graph->objects || !graph->links || extmem_heap_create(&opts, &graph->heap) ||
	    extmem_type(graph->heap, "object", NULL, &graph->type))
		abort();
}

void graph_free(struct graph *graph)
{
	for (size_t i = 0; i < graph->n_objects; i++) {
		extmem_release(&graph->objects[i].charges[0]);
		extmem_release(&graph->objects[i].charges[1]);
	}
	extmem_heap_destroy(graph->heap);
	free(graph->objects);
	free(graph->links);
}

struct object *graph_object(struct graph *graph, uint64_t bytes)
{
	struct object *object = &graph->objects[graph->n_objects++];

	assert(graph->n_objects <= graph->capacity);
	if (extmem_set(&object->charges[0], graph->type, bytes) < 0)
		abort();
	return object;
}

struct object *graph_edge(struct graph *graph, struct object *from, struct extmem_edge edge)
{
	struct link *link = &graph->links[graph->n_links++];

	assert(graph->n_links <= graph->capacity);
	if (!from)
		from = &graph->roots;
	link->edge = edge;
	if (from->last)
		from->last->next = link;
	else
		from->first = link;
	from->last = link;
	return edge.target;
}

struct object *graph_child(struct graph *graph, struct object *from, const char *name,
			   uint64_t bytes)
{
	return EDGE(graph, from, graph_object(graph, bytes), .name = name);
}

struct object *graph_element(struct graph *graph, struct object *from, int64_t index,
			     uint64_t bytes)
{
	return EDGE(graph, from, graph_object(graph, bytes), .kind = EXTMEM_EDGE_INDEX,
		    .index = index);
}

struct object *graph_chain(struct graph *graph, struct object *from, size_t count, uint64_t bytes)
{
	while (count--)
		from = graph_child(graph, from, "next", bytes);
	return from;
}

/* A search tree of random keys, so that its paths are irregular. */
struct object *graph_tree(struct graph *graph, struct object *from, size_t count, uint64_t bytes)
{
	struct subtree {
		struct object *top;
		size_t below;
	} *todo = calloc(count + 1, sizeof(*todo));
	unsigned int seed = count;
	size_t n = 0;

	assert(todo);
	todo[n++] = (struct subtree){ from, count };
	for (size_t i = 0; i < n; i++) {
		size_t left = rand_r(&seed) % (todo[i].below + 1);
		size_t sizes[] = { left, todo[i].below - left };

		for (int side = 0; side < 2; side++) {
			if (!sizes[side])
				continue;
			from = graph_child(graph, todo[i].top, side ? "right" : "left", bytes);
			todo[n++] = (struct subtree){ from, sizes[side] - 1 };
		}
	}
	free(todo);
	return from;
}

struct object *graph_array(struct graph *graph, struct object *from, size_t count, uint64_t bytes)
{
	struct object *last = NULL;

	for (size_t i = 0; i < count; i++)
		last = graph_element(graph, from, i, bytes);
	return last;
}
