// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/*
 * Group the charged objects by their paths.
 *
 * The paths form a tree, in which a step may also lead back to where it began.
 * Such a loop is learnt when a pair of steps comes twice in one path, as in
 * .next.next.next or .children[*].children[*]. One step that comes twice, as in
 * .rooms[*].users[*], is no sign of recursion.
 */

#include <errno.h>
#include <stdlib.h>

#include "search.h"

#define MAX_FIELDS	16
#define MAX_DEPTH	31	/* a bit of a uint32_t for each */
#define MAX_PASSES	6

struct path {
	uint32_t parent;
	uint32_t step;
	uint32_t depth;
	uint32_t loops;		/* the depths at which any of its objects went round */
	uint32_t first;		/* the first of its objects, in walk->charged */
	uint32_t objects;
	uint64_t bytes;
	uint32_t text;
};

/* One for each node. */
struct place {
	uint32_t path;
	uint32_t loops;
	uint8_t fields;		/* that lead to charges, up to MAX_FIELDS + 1 */
	bool leads;		/* to a charge */
};

struct grouping {
	struct extmem_walk walk;
	struct place *places;
	struct extmem_array paths;
	struct extmem_map next;		/* from a path and a step to a path */
	struct extmem_array groups;	/* copies of the paths that have objects */
	struct extmem_strings texts;
	uint32_t any;			/* the step [*] */
	bool learnt;			/* a loop, in this pass */
};

static struct path *path_at(const struct grouping *g, uint32_t n)
{
	return extmem_array_at(&g->paths, struct path, n);
}

static struct extmem_charged *charged_at(const struct grouping *g, uint32_t n)
{
	return extmem_array_at(&g->walk.charged, struct extmem_charged, n);
}

static void mark_leads(struct grouping *g)
{
	for (uint32_t i = 1; i <= g->walk.charged.last; i++)
		g->places[charged_at(g, i)->node].leads = true;

	for (uint32_t i = g->walk.queue.last; i; i--) {
		uint32_t n = extmem_walk_queued(&g->walk, i);
		const struct extmem_node *node = extmem_walk_node(&g->walk, n);
		struct place *parent = &g->places[node->parent];

		if (!g->places[n].leads || !node->parent)
			continue;
		parent->leads = true;
		if (node->field && parent->fields <= MAX_FIELDS)
			parent->fields++;
	}
}

/* Return @to, or 0 without memory. */
static uint32_t set_next(struct grouping *g, uint32_t from, uint32_t step, uint32_t to)
{
	uint32_t *next = extmem_map_slot(&g->next, extmem_map_pair(from, step));

	if (!next)
		return 0;
	*next = to;
	return to;
}

/* The path at which the recursion that @step reveals began, or 0. */
static uint32_t find_recursion(const struct grouping *g, uint32_t from, uint32_t step)
{
	for (const struct path *p = path_at(g, from); p->depth > 2; p = path_at(g, p->parent)) {
		const struct path *before = path_at(g, p->parent);

		if (p->step == step && before->step == path_at(g, from)->step)
			return before->parent;
	}
	return 0;
}

static uint32_t learn_loop(struct grouping *g, uint32_t start, uint32_t from, uint32_t step)
{
	g->learnt = true;
	for (const struct path *p = path_at(g, from); p != path_at(g, start);
	     p = path_at(g, p->parent)) {
		const struct path *first = path_at(g, start);

		if (!set_next(g, start, p->step, start))
			return 0;
		/* In .left.right.left.right.left, the step into the loop is part of it too. */
		if (p->step == first->step && first->depth > 1 &&
		    !set_next(g, first->parent, p->step, first->parent))
			return 0;
	}
	return set_next(g, from, step, start);
}

/* Return 0 without memory. */
static uint32_t take_step(struct grouping *g, uint32_t from, uint32_t step)
{
	uint32_t to = extmem_map_get(&g->next, extmem_map_pair(from, step));
	uint32_t depth = from ? path_at(g, from)->depth : 0;
	struct path *path;

	if (to)
		return to;
	to = from ? find_recursion(g, from, step) : 0;
	if (to)
		return learn_loop(g, to, from, step);
	if (depth == MAX_DEPTH)
		return from;

	path = extmem_array_add(&g->paths, struct path);
	if (!path)
		return 0;
	*path = (struct path){ .parent = from, .step = step, .depth = depth + 1 };
	return set_next(g, from, step, g->paths.last);
}

static int place_nodes(struct grouping *g)
{
	g->learnt = false;
	for (uint32_t i = 1; i <= g->walk.queue.last; i++) {
		uint32_t n = extmem_walk_queued(&g->walk, i);
		const struct extmem_node *node = extmem_walk_node(&g->walk, n);
		const struct place *parent = &g->places[node->parent];
		bool folded = node->field && parent->fields > MAX_FIELDS;
		struct place *place = &g->places[n];
		const struct path *path;

		if (!place->leads)
			continue;
		place->path = take_step(g, parent->path, folded ? g->any : node->step);
		if (!place->path)
			return -ENOMEM;

		path = path_at(g, place->path);
		place->loops = parent->loops & ((1U << path->depth) - 1);
		if (path->parent != parent->path)
			place->loops |= 1U << path->depth;
	}
	return 0;
}

static int most_bytes_first(const void *left, const void *right)
{
	const struct path *a = left, *b = right;

	if (a->bytes != b->bytes)
		return a->bytes > b->bytes ? -1 : 1;
	return (a->first > b->first) - (a->first < b->first);
}

static int add_up(struct grouping *g)
{
	for (uint32_t i = 1; i <= g->walk.charged.last; i++) {
		const struct extmem_charged *charged = charged_at(g, i);
		const struct place *place = &g->places[charged->node];
		struct path *path = path_at(g, place->path);

		if (!path->objects++)
			path->first = i;
		if (__builtin_add_overflow(path->bytes, charged->bytes, &path->bytes))
			path->bytes = UINT64_MAX;
		path->loops |= place->loops;
	}
	for (uint32_t n = 1; n <= g->paths.last; n++) {
		struct path *group;

		if (!path_at(g, n)->objects)
			continue;
		group = extmem_array_add(&g->groups, struct path);
		if (!group)
			return -ENOMEM;
		*group = *path_at(g, n);
	}
	if (g->groups.last)
		qsort(extmem_array_at(&g->groups, struct path, 1), g->groups.last,
		      sizeof(struct path), most_bytes_first);
	return 0;
}

static int group(struct grouping *g)
{
	int passes = 0, err;

	g->places = calloc((size_t)g->walk.nodes.last + 1, sizeof(*g->places));
	extmem_strings_puts(&g->walk.names, "[*]");
	g->any = extmem_strings_end(&g->walk.names);
	if (!g->places || !g->any)
		return -ENOMEM;

	mark_leads(g);
	/* The nodes that were placed before a loop was known must be placed again. */
	do {
		err = place_nodes(g);
	} while (!err && g->learnt && ++passes < MAX_PASSES);

	return err ? err : add_up(g);
}

static uint32_t spell(struct grouping *g, const struct path *group)
{
	uint32_t steps[MAX_DEPTH + 1] = {};

	for (const struct path *p = group; p->depth; p = path_at(g, p->parent))
		steps[p->depth] = p->step;

	for (uint32_t depth = 1; depth <= group->depth; depth++) {
		extmem_strings_puts(&g->texts,
				    extmem_strings_get(&g->walk.names, steps[depth], NULL));
		if (group->loops & 1U << depth)
			extmem_strings_puts(&g->texts, ".**");
	}
	return extmem_strings_end(&g->texts);
}

static int export(struct grouping *g, size_t max, struct extmem_holder **holders)
{
	size_t count = max && max < g->groups.last ? max : g->groups.last;
	struct path *groups = g->groups.data;
	struct extmem_holder *list;

	for (size_t i = 1; i <= count; i++) {
		groups[i].text = spell(g, &groups[i]);
		if (!groups[i].text)
			return -ENOMEM;
	}
	list = extmem_strings_export(&g->texts, count * sizeof(*list));
	if (!list)
		return -ENOMEM;

	for (size_t i = 1; i <= count; i++) {
		uint32_t example = charged_at(g, groups[i].first)->node;

		list[i - 1] = (struct extmem_holder){
			.path = extmem_strings_exported(&g->texts, groups[i].text, list + count,
							NULL),
			.example = extmem_walk_node(&g->walk, example)->object,
			.objects = groups[i].objects,
			.bytes = groups[i].bytes,
		};
	}
	*holders = list;
	return count;
}

int extmem_holders(const struct extmem_tracer *tracer, size_t max, struct extmem_holder **holders)
{
	struct grouping g = {};
	int ret;

	if (!holders)
		return -EINVAL;

	ret = extmem_walk_roots(&g.walk, tracer, NULL);
	if (!ret)
		ret = group(&g);
	if (!ret)
		ret = export(&g, max, holders);

	extmem_strings_free(&g.texts);
	free(g.groups.data);
	free(g.next.entries);
	free(g.paths.data);
	free(g.places);
	extmem_walk_free(&g.walk);
	return ret;
}
