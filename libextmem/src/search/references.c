// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/* From the edges that a walk saw lead to the thing, to the caller's array. */

#include <errno.h>
#include <stdlib.h>

#include "search.h"

/* A weak table does not keep the thing alive by a key that the thing keeps alive. */
static bool is_weak(const struct extmem_walk *walk, const struct extmem_hit *hit)
{
	const struct extmem_node *key = extmem_walk_node(walk, hit->key);

	if (hit->weak || !hit->key)
		return hit->weak;
	return !hit->from || extmem_walk_node(walk, hit->from)->rooted ? !key->rooted :
									 !key->reached;
}

/* Replace each hit's label by its number among @keys, and drop the repeats. */
static int make_keys(struct extmem_walk *walk, struct extmem_strings *keys, struct extmem_map *seen)
{
	struct extmem_hit *hits = walk->hits.data;
	int count = 0;

	for (uint32_t i = 1; i <= walk->hits.last; i++) {
		struct extmem_hit hit = hits[i];
		const char *label;
		uint32_t *place;
		size_t len;

		hit.weak = is_weak(walk, &hit);
		label = extmem_strings_get(&walk->names, hit.label, &len);
		extmem_strings_puts(keys, "edge: ");
		extmem_strings_put(keys, label, len);
		extmem_strings_puts(keys, hit.weak ? " (weak)" : "");
		hit.label = extmem_strings_end(keys);

		place = extmem_map_slot(seen, extmem_map_pair(hit.from, hit.label));
		if (!hit.label || !place)
			return -ENOMEM;
		if (!*place) {
			*place = ++count;
			hits[count] = hit;
		}
		hits[*place].weak &= hit.weak;
	}
	return count;
}

static int export(const struct extmem_walk *walk, const struct extmem_strings *keys, int count,
		  struct extmem_reference **references)
{
	struct extmem_reference *list = extmem_strings_export(keys, count * sizeof(*list));

	if (!list)
		return -ENOMEM;

	for (int i = 0; i < count; i++) {
		struct extmem_hit *hit = extmem_array_at(&walk->hits, struct extmem_hit, i + 1);

		list[i].referrer = extmem_walk_node(walk, hit->from)->object;
		list[i].key = extmem_strings_exported(keys, hit->label, list + count,
						      &list[i].key_len);
		list[i].weak = hit->weak;
	}
	*references = list;
	return count;
}

int extmem_find_references(const struct extmem_tracer *tracer, void *thing, unsigned int flags,
			   struct extmem_reference **references)
{
	struct extmem_strings keys = {};
	struct extmem_map seen = {};
	struct extmem_walk walk;
	int ret;

	if (!thing || !references || flags & ~EXTMEM_FIND_ROOTED)
		return -EINVAL;

	ret = extmem_walk_roots(&walk, tracer, thing);
	if (!ret && !(flags & EXTMEM_FIND_ROOTED))
		ret = extmem_walk_thing(&walk);
	if (!ret)
		ret = make_keys(&walk, &keys, &seen);
	if (ret >= 0)
		ret = export(&walk, &keys, ret, references);

	free(seen.entries);
	extmem_strings_free(&keys);
	extmem_walk_free(&walk);
	return ret;
}
