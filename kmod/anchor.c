// SPDX-License-Identifier: GPL-2.0-only
/*
 * A shrinker that runs when the reclaim of certain cgroups is about to fail. Reclaim
 * calls a shrinker only for cgroups that have an object on its list: that is the anchor.
 */
#include <linux/list_lru.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "anchor.h"
#include "compat.h"

struct extmem_anchor {
	struct list_head link;
};

static struct kmem_cache *cache;
static struct shrinker *shrinker;
static struct list_lru anchors;
static bool listed;

struct extmem_anchor *extmem_anchor_create(struct mem_cgroup *memcg)
{
	struct mem_cgroup *own = set_active_memcg(memcg);
	struct extmem_anchor *anchor;

	anchor = kmem_cache_alloc_lru(cache, &anchors, GFP_KERNEL | __GFP_NORETRY | __GFP_NOWARN);
	set_active_memcg(own);
	if (anchor) {
		INIT_LIST_HEAD(&anchor->link);
		list_lru_add_obj(&anchors, &anchor->link);
	}
	return anchor;
}

void extmem_anchor_destroy(struct extmem_anchor *anchor)
{
	if (!anchor)
		return;
	list_lru_del_obj(&anchors, &anchor->link);
	kmem_cache_free(cache, anchor);
}

/* Reclaim scans count >> priority objects, so with a count of 1 only at its last priority. */
static unsigned long count(struct shrinker *unused, struct shrink_control *sc)
{
	/* Pairs with the store below: a list needs the id of a registered shrinker. */
	return smp_load_acquire(&listed) && list_lru_shrink_count(&anchors, sc) ? 1 : SHRINK_EMPTY;
}

int extmem_anchor_init(unsigned long (*scan)(struct shrinker *, struct shrink_control *))
{
	int err = -ENOMEM;

	cache = KMEM_CACHE(extmem_anchor, SLAB_ACCOUNT);
	if (!cache)
		return err;
	shrinker = shrinker_alloc(SHRINKER_MEMCG_AWARE | SHRINKER_NUMA_AWARE, KBUILD_MODNAME);
	if (!shrinker)
		goto err_cache;
	shrinker->count_objects = count;
	shrinker->scan_objects = scan;
	/* Reclaim multiplies the count by 4 / seeks. */
	shrinker->seeks = 4;
	err = extmem_shrinker_register(shrinker) ?: list_lru_init_memcg(&anchors, shrinker);
	if (err)
		goto err_shrinker;
	/* Pairs with the load in count(). */
	smp_store_release(&listed, true);
	return 0;

err_shrinker:
	shrinker_free(shrinker);
err_cache:
	kmem_cache_destroy(cache);
	return err;
}

void extmem_anchor_exit(void)
{
	shrinker_free(shrinker);
	list_lru_destroy(&anchors);
	kmem_cache_destroy(cache);
}
