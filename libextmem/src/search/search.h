/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* What extmem_find_references() and extmem_holders() have in common. */
#ifndef EXTMEM_SEARCH_H
#define EXTMEM_SEARCH_H

#include <extmem.h>

/*
 * Three containers, each valid when zeroed. They number their members from 1
 * and in 32 bits, which halves the memory of a search and leaves 0 for "none".
 */

struct extmem_array {
	void *data;
	uint32_t last;
	uint32_t capacity;
};

/* Add @count members, uninitialized, and return the first; NULL without memory. */
void *extmem_array_grow(struct extmem_array *array, size_t size, size_t count);

#define extmem_array_add(array, type)	((type *)extmem_array_grow(array, sizeof(type), 1))
#define extmem_array_at(array, type, n)	((type *)(array)->data + (n))

struct extmem_map {
	struct extmem_map_entry *entries;
	size_t used;
	unsigned int bits;
};

uint32_t extmem_map_get(const struct extmem_map *map, uint64_t key);
/* Where @key's value is, until the next call; NULL without memory. A new one is 0. */
uint32_t *extmem_map_slot(struct extmem_map *map, uint64_t key);

static inline uint64_t extmem_map_pair(uint32_t a, uint32_t b)
{
	return (uint64_t)a << 32 | b;
}

/* Equal strings have one number. They lie in @text, each followed by a NUL. */
struct extmem_strings {
	struct extmem_array text;
	struct extmem_array ends;
	struct extmem_map by_hash;
	bool failed;
};

/* Add pieces, then end the string: that gives its number, or 0 without memory. */
void extmem_strings_put(struct extmem_strings *strings, const char *piece, size_t len);
void extmem_strings_puts(struct extmem_strings *strings, const char *piece);
uint32_t extmem_strings_end(struct extmem_strings *strings);
const char *extmem_strings_get(const struct extmem_strings *strings, uint32_t n, size_t *len);
/* One block: @head bytes for the caller, and then a copy of @text. */
void *extmem_strings_export(const struct extmem_strings *strings, size_t head);
const char *extmem_strings_exported(const struct extmem_strings *strings, uint32_t n,
				    const void *copy, size_t *len);
void extmem_strings_free(struct extmem_strings *strings);

/* An object that the walk has heard of. Node 0 stands for the roots. */
struct extmem_node {
	void *object;
	uint32_t parent;	/* on its shortest path */
	uint32_t step;		/* the name of the edge from @parent */
	uint32_t waiting;	/* the last of the edges whose key it is */
	bool field;		/* that edge is a field */
	bool announced;		/* extmem_walk_edge() has called it new */
	bool reached;
	bool rooted;		/* reached without passing through the thing */
};

/* An edge that leads to the thing. */
struct extmem_hit {
	uint32_t from;
	uint32_t label;
	uint32_t key;
	bool weak;
};

struct extmem_charged {
	uint64_t bytes;
	uint32_t node;
};

struct extmem_walk {
	const struct extmem_tracer *tracer;
	void *thing;			/* NULL in a search for holders */
	struct extmem_map numbers;	/* from an object to its node */
	struct extmem_array nodes;
	struct extmem_array queue;	/* every reached node, parents first */
	struct extmem_array deferred;	/* edges that wait for their key to be reached */
	struct extmem_array fallbacks;	/* edges that wait for an empty queue */
	struct extmem_strings names;	/* the labels of hits, or the steps of paths */
	struct extmem_array hits;
	struct extmem_array charged;
	struct extmem_map stores;	/* the shared buffers that have been counted */
	uint32_t traced;		/* how much of @queue */
	uint32_t current;
	int error;
};

static inline struct extmem_node *extmem_walk_node(const struct extmem_walk *walk, uint32_t n)
{
	return extmem_array_at(&walk->nodes, struct extmem_node, n);
}

static inline uint32_t extmem_walk_queued(const struct extmem_walk *walk, uint32_t position)
{
	return *extmem_array_at(&walk->queue, uint32_t, position);
}

/* Trace all that the roots reach without @thing. Call extmem_walk_free() in any case. */
int extmem_walk_roots(struct extmem_walk *walk, const struct extmem_tracer *tracer, void *thing);
/* Go on to the thing, and to what only it keeps alive. */
int extmem_walk_thing(struct extmem_walk *walk);
void extmem_walk_free(struct extmem_walk *walk);

/* Spell an edge as a label, or as a step of a path. Both return as extmem_strings_end(). */
uint32_t extmem_edge_label(struct extmem_strings *strings, const struct extmem_edge *edge);
uint32_t extmem_edge_step(struct extmem_strings *strings, const struct extmem_edge *edge,
			  bool root);

#endif /* EXTMEM_SEARCH_H */
