/* SPDX-License-Identifier: GPL-2.0-only */
/* A heap of plain objects with a tracer, for tests and the benchmark to search. */
#ifndef GRAPH_H
#define GRAPH_H

#include <extmem.h>

struct link {
	struct extmem_edge edge;
	struct link *next;
};

struct object {
	struct link *first;
	struct link *last;
	struct extmem_charge charges[2];
	unsigned int announced;
	unsigned int traced;
};

struct graph {
	struct extmem_tracer tracer;
	struct extmem_heap *heap;
	struct extmem_type *type;
	struct object *objects;
	struct link *links;
	size_t n_objects;
	size_t n_links;
	size_t capacity;
	struct object roots;
};

/* @capacity bounds both the objects and the edges. Any failure aborts. */
void graph_init(struct graph *graph, size_t capacity);
void graph_free(struct graph *graph);
struct object *graph_object(struct graph *graph, uint64_t bytes);

/* NULL for @from makes a root. These return the edge's target. */
struct object *graph_edge(struct graph *graph, struct object *from, struct extmem_edge edge);
struct object *graph_child(struct graph *graph, struct object *from, const char *name,
			   uint64_t bytes);
struct object *graph_element(struct graph *graph, struct object *from, int64_t index,
			     uint64_t bytes);

/* Shapes of @count objects below @from, each charged @bytes. They return the last. */
struct object *graph_chain(struct graph *graph, struct object *from, size_t count, uint64_t bytes);
struct object *graph_tree(struct graph *graph, struct object *from, size_t count, uint64_t bytes);
struct object *graph_array(struct graph *graph, struct object *from, size_t count, uint64_t bytes);

#define EDGE(graph, from, ...) graph_edge(graph, from, (struct extmem_edge){ __VA_ARGS__ })

#endif /* GRAPH_H */
