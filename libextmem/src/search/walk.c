// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/* The breadth-first walk over a runtime's tracer. */

#include <errno.h>
#include <stdlib.h>

#include "../core/charge.h"
#include "search.h"

#define THING	1	/* its node */

struct link {
	uint32_t from;
	uint32_t to;
	uint32_t step;
	uint32_t previous;	/* that waits for the same key */
	bool field;
	bool fallback;
};

static int fail(struct extmem_walk *walk, int error)
{
	if (!walk->error && error < 0)
		walk->error = error;
	return walk->error;
}

/* Return 0 without memory. */
static uint32_t node_of(struct extmem_walk *walk, void *object)
{
	uint32_t *n = extmem_map_slot(&walk->numbers, (uintptr_t)object);
	struct extmem_node *node;

	if (!n)
		return 0;
	if (*n)
		return *n;

	node = extmem_array_add(&walk->nodes, struct extmem_node);
	if (!node)
		return 0;
	*node = (struct extmem_node){ .object = object };
	*n = walk->nodes.last;
	return *n;
}

static int follow(struct extmem_walk *walk, const struct link *link)
{
	struct extmem_node *node = extmem_walk_node(walk, link->to);
	uint32_t *place;

	if (node->reached)
		return 0;

	place = extmem_array_add(&walk->queue, uint32_t);
	if (!place)
		return -ENOMEM;
	*place = link->to;
	node->parent = link->from;
	node->step = link->step;
	node->field = link->field;
	node->reached = true;
	node->rooted = !walk->thing || !extmem_walk_node(walk, THING)->reached;
	return 0;
}

static int follow_or_postpone(struct extmem_walk *walk, const struct link *link)
{
	struct link *copy;

	if (!link->fallback)
		return follow(walk, link);

	copy = extmem_array_add(&walk->fallbacks, struct link);
	if (!copy)
		return -ENOMEM;
	*copy = *link;
	return 0;
}

static int wait_for_key(struct extmem_walk *walk, const struct link *link, struct extmem_node *key)
{
	struct link *copy = extmem_array_add(&walk->deferred, struct link);

	if (!copy)
		return -ENOMEM;
	*copy = *link;
	copy->previous = key->waiting;
	key->waiting = walk->deferred.last;
	return 0;
}

static int add_hit(struct extmem_walk *walk, const struct extmem_edge *edge, uint32_t key)
{
	uint32_t label = extmem_edge_label(&walk->names, edge);
	struct extmem_hit *hit = label ? extmem_array_add(&walk->hits, struct extmem_hit) : NULL;

	if (!hit)
		return -ENOMEM;
	*hit = (struct extmem_hit){ walk->current, label, key, edge->flags & EXTMEM_EDGE_WEAK };
	return 0;
}

static int add_edge(struct extmem_walk *walk, const struct extmem_edge *edge)
{
	struct link link = {
		.from = walk->current,
		.field = edge->kind == EXTMEM_EDGE_FIELD,
		.fallback = edge->flags & EXTMEM_EDGE_FALLBACK,
	};
	struct extmem_node *node;
	uint32_t key = 0;
	int err;

	if (edge->key) {
		key = node_of(walk, edge->key);
		if (!key)
			return -ENOMEM;
	}
	if (edge->target == walk->thing)
		return add_hit(walk, edge, key);
	if (edge->flags & EXTMEM_EDGE_WEAK)
		return 0;

	link.to = node_of(walk, edge->target);
	if (!link.to)
		return -ENOMEM;
	node = extmem_walk_node(walk, link.to);
	if (node->reached)
		return 0;

	if (!walk->thing) {
		link.step = extmem_edge_step(&walk->names, edge, !link.from);
		if (!link.step)
			return -ENOMEM;
	}
	if (key && !extmem_walk_node(walk, key)->reached)
		err = wait_for_key(walk, &link, extmem_walk_node(walk, key));
	else
		err = follow_or_postpone(walk, &link);
	if (err || node->announced)
		return err;
	node->announced = true;
	return 1;
}

int extmem_walk_edge(struct extmem_walk *walk, const struct extmem_edge *edge)
{
	int ret;

	if (walk->error)
		return walk->error;
	if (!edge || (unsigned int)edge->kind > EXTMEM_EDGE_INTERNAL ||
	    edge->flags & ~(EXTMEM_EDGE_WEAK | EXTMEM_EDGE_FALLBACK))
		return fail(walk, -EINVAL);
	if (!edge->target)
		return 0;

	ret = add_edge(walk, edge);
	return ret < 0 ? fail(walk, ret) : ret;
}

bool extmem_walk_wants_name(const struct extmem_walk *walk, const void *target)
{
	uint32_t n;

	if (!target)
		return false;
	if (walk->thing)
		return target == walk->thing;

	n = extmem_map_get(&walk->numbers, (uintptr_t)target);
	return !n || !extmem_walk_node(walk, n)->reached;
}

static int add_charge(struct extmem_walk *walk, uint64_t bytes, const void *store)
{
	struct extmem_charged *charged;

	if (store) {
		uint32_t *counted = extmem_map_slot(&walk->stores, (uintptr_t)store);

		if (!counted)
			return -ENOMEM;
		if (*counted)
			bytes = 0;
		*counted = true;
	}

	if (walk->charged.last) {
		charged = extmem_array_at(&walk->charged, struct extmem_charged,
					  walk->charged.last);
		if (charged->node == walk->current) {
			charged->bytes += bytes;
			return 0;
		}
	}
	charged = extmem_array_add(&walk->charged, struct extmem_charged);
	if (!charged)
		return -ENOMEM;
	*charged = (struct extmem_charged){ bytes, walk->current };
	return 0;
}

void extmem_walk_charge(struct extmem_walk *walk, const struct extmem_charge *charge)
{
	uint64_t bytes;

	if (walk->thing || walk->error || !walk->current || !charge)
		return;

	bytes = extmem_get(charge);
	if (bytes)
		fail(walk, add_charge(walk, bytes, extmem_charge_store(charge)));
}

static void trace_next(struct extmem_walk *walk)
{
	uint32_t n = extmem_walk_queued(walk, ++walk->traced);
	struct extmem_node node = *extmem_walk_node(walk, n);

	walk->current = n;
	fail(walk, walk->tracer->trace(walk->tracer->ctx, walk, node.object));

	while (node.waiting && !walk->error) {
		struct link *link = extmem_array_at(&walk->deferred, struct link, node.waiting);

		fail(walk, follow_or_postpone(walk, link));
		node.waiting = link->previous;
	}
}

static int drain(struct extmem_walk *walk)
{
	while (!walk->error) {
		if (walk->traced < walk->queue.last) {
			trace_next(walk);
			continue;
		}
		if (!walk->fallbacks.last)
			break;
		for (uint32_t i = 1; i <= walk->fallbacks.last; i++)
			fail(walk, follow(walk, extmem_array_at(&walk->fallbacks, struct link, i)));
		walk->fallbacks.last = 0;
	}
	return walk->error;
}

int extmem_walk_roots(struct extmem_walk *walk, const struct extmem_tracer *tracer, void *thing)
{
	*walk = (struct extmem_walk){ .tracer = tracer, .thing = thing };
	if (!tracer ||
	    tracer->size < offsetof(struct extmem_tracer, trace) + sizeof(tracer->trace) ||
	    !tracer->roots || !tracer->trace)
		return -EINVAL;
	if (thing && !node_of(walk, thing))
		return -ENOMEM;

	fail(walk, tracer->roots(tracer->ctx, walk));
	return drain(walk);
}

int extmem_walk_thing(struct extmem_walk *walk)
{
	fail(walk, follow(walk, &(struct link){ .to = THING }));
	return drain(walk);
}

void extmem_walk_free(struct extmem_walk *walk)
{
	free(walk->numbers.entries);
	free(walk->nodes.data);
	free(walk->queue.data);
	free(walk->deferred.data);
	free(walk->fallbacks.data);
	extmem_strings_free(&walk->names);
	free(walk->hits.data);
	free(walk->charged.data);
	free(walk->stores.entries);
}
