// SPDX-License-Identifier: GPL-2.0-only
/* How much memory a cgroup, or the host, has left. */
#include <linux/cgroup.h>
#include <linux/memcontrol.h>
#include <linux/mm.h>
#include <linux/module.h>

#include "policy.h"
#include "room.h"

static unsigned int reserve_mib = EXTMEM_MIN_RESERVE / SZ_1M;
module_param(reserve_mib, uint, 0644);
MODULE_PARM_DESC(reserve_mib, "The least that is kept back under each limit, in MiB");

/*
 * The statistics behind memory.stat are not exported, and lag. The sizes of the
 * lists are exact. A page is on a classic list or in a generation, never both.
 */
static long zone_file_pages(struct mem_cgroup_per_node *node, int zone)
{
	long pages = READ_ONCE(node->lru_zone_size[zone][LRU_INACTIVE_FILE]) +
		     READ_ONCE(node->lru_zone_size[zone][LRU_ACTIVE_FILE]);
#ifdef CONFIG_LRU_GEN
	int gen;

	for (gen = 0; gen < MAX_NR_GENS; gen++)
		pages += READ_ONCE(node->lruvec.lrugen.nr_pages[gen][LRU_GEN_FILE][zone]);
#endif
	return pages;
}

static unsigned long own_file_pages(struct mem_cgroup *memcg)
{
	long pages = 0;
	int nid, zone;

	for_each_node_state(nid, N_MEMORY)
		for (zone = 0; zone < MAX_NR_ZONES; zone++)
			pages += zone_file_pages(memcg->nodeinfo[nid], zone);
	return max(pages, 0L);
}

void extmem_cache_walk_end(struct extmem_cache_walk *walk)
{
	if (walk->at)
		css_put(walk->at);
}

/*
 * Removed cgroups count too: their cache stays charged to their ancestors. Anyone
 * with a delegated cgroup can make the tree large, hence the bound on @visits.
 */
static void walk_cache(struct mem_cgroup *memcg, struct extmem_cache_walk *walk,
		       unsigned int visits)
{
	struct cgroup_subsys_state *css = walk->at;

	rcu_read_lock();
	while ((css = css_next_descendant_pre(css, &memcg->css))) {
		walk->so_far += own_file_pages(mem_cgroup_from_css(css));
		/* A reference lets the walk go on from here in another RCU section. */
		if (visits)
			visits--;
		else if (css_tryget(css))
			break;
	}
	rcu_read_unlock();

	extmem_cache_walk_end(walk);
	walk->at = css;
	if (!css) {
		walk->pages = walk->so_far;
		walk->so_far = 0;
	}
}

static void set_room(struct extmem_room *room)
{
	room->room = extmem_policy_room(room->limit, room->usage - room->cache,
					(u64)READ_ONCE(reserve_mib) * SZ_1M);
}

void extmem_room_of_cgroup(struct mem_cgroup *memcg, struct extmem_cache_walk *walk,
			   unsigned int visits, struct extmem_room *room)
{
	unsigned long limit = min(READ_ONCE(memcg->memory.max), READ_ONCE(memcg->memory.high));

	*room = (struct extmem_room){ .room = EXTMEM_UNLIMITED };
	if (limit >= totalram_pages())
		return;
	walk_cache(memcg, walk, visits);
	room->limit = (u64)max(limit, 1UL) << PAGE_SHIFT;
	room->usage = (u64)page_counter_read(&memcg->memory) << PAGE_SHIFT;
	room->cache = min((u64)walk->pages << PAGE_SHIFT, room->usage);
	set_room(room);
}

void extmem_room_of_host(struct extmem_room *room)
{
	u64 free = (u64)global_zone_page_state(NR_FREE_PAGES) << PAGE_SHIFT;
	u64 available = (u64)si_mem_available() << PAGE_SHIFT;

	room->limit = (u64)totalram_pages() << PAGE_SHIFT;
	available = min(available, room->limit);
	free = min(free, available);
	room->usage = room->limit - free;
	room->cache = available - free;
	set_room(room);
}
