// SPDX-License-Identifier: GPL-2.0-only
/* How much memory a cgroup, or the host, has left. */
#include <linux/cgroup.h>
#include <linux/memcontrol.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/swap.h>

#include "policy.h"
#include "room.h"

/* Page cache up to this is the programs' own code, which a collector cannot do without. */
#define CODE_PAGES	((unsigned long)SZ_16M >> PAGE_SHIFT)
/* The cgroups that a walk inside reclaim may visit. */
#define RECLAIM_VISITS	256

static unsigned int reserve_mib = EXTMEM_MIN_RESERVE / SZ_1M;
module_param(reserve_mib, uint, 0644);
MODULE_PARM_DESC(reserve_mib, "The least that is kept back under each limit, in MiB");

/*
 * The statistics behind memory.stat are not exported, and lag. The sizes of the
 * lists are exact. A page is on a classic list or in a generation, never both.
 */
static long zone_pages(struct mem_cgroup_per_node *node, int zone, bool file)
{
	long pages = READ_ONCE(node->lru_zone_size[zone][file * LRU_FILE]) +
		     READ_ONCE(node->lru_zone_size[zone][file * LRU_FILE + LRU_ACTIVE]);
#ifdef CONFIG_LRU_GEN
	int gen;

	for (gen = 0; gen < MAX_NR_GENS; gen++)
		pages += READ_ONCE(node->lruvec.lrugen.nr_pages[gen][file][zone]);
#endif
	return pages;
}

/* Of page cache, or else of anonymous and shared memory. */
static unsigned long own_pages(struct mem_cgroup *memcg, bool file)
{
	long pages = 0;
	int nid, zone;

	for_each_node_state(nid, N_MEMORY)
		for (zone = 0; zone < MAX_NR_ZONES; zone++)
			pages += zone_pages(memcg->nodeinfo[nid], zone, file);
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
		walk->so_far += own_pages(mem_cgroup_from_css(css), true);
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

static long counter_room(struct page_counter *counter)
{
	return READ_ONCE(counter->max) - page_counter_read(counter);
}

static bool is_version_2(void)
{
	return cgroup_subsys_on_dfl(memory_cgrp_subsys);
}

/* Version 1 counts swap together with memory, and a charge raises one count before the other. */
static bool uses_swap(struct mem_cgroup *memcg)
{
	if (is_version_2())
		return page_counter_read(&memcg->swap);
	return page_counter_read(&memcg->memsw) >
	       page_counter_read(&memcg->memory) + MEMCG_CHARGE_BATCH * num_online_cpus();
}

static unsigned long swap_allowed(struct mem_cgroup *memcg)
{
	long left = get_nr_swap_pages();

	for (; left > 0 && memcg && parent_mem_cgroup(memcg); memcg = parent_mem_cgroup(memcg)) {
		if (is_version_2())
			left = min(left, counter_room(&memcg->swap));
		else if (READ_ONCE(memcg->memsw.max) != PAGE_COUNTER_MAX)
			left = min(left, counter_room(&memcg->memsw) -
					 max(counter_room(&memcg->memory), 0L));
	}
	return max(left, 0L);
}

/*
 * A cgroup's swap counts only once it is in use, since a swappiness of 0, which a module
 * cannot read, keeps a cgroup from it.
 */
unsigned long extmem_room_swap_left(struct mem_cgroup *memcg)
{
	return uses_swap(memcg) ? swap_allowed(memcg) : 0;
}

static void set_room(struct extmem_room *room, u64 ballast, unsigned long swap_left)
{
	room->room = extmem_policy_room(room->limit,
					extmem_policy_minus(room->usage, room->cache + ballast),
					(u64)READ_ONCE(reserve_mib) * SZ_1M);
	room->soft = extmem_policy_soft_room(room->limit, (u64)swap_left << PAGE_SHIFT);
}

/* 0 if there is none that could be reached. */
u64 extmem_room_limit(struct mem_cgroup *memcg)
{
	unsigned long limit = min(READ_ONCE(memcg->memory.max), READ_ONCE(memcg->memory.high));

	return limit < totalram_pages() ? (u64)max(limit, 1UL) << PAGE_SHIFT : 0;
}

/* The cgroup's own @ballast is a part of the reserve. */
void extmem_room_of_cgroup(struct mem_cgroup *memcg, struct extmem_cache_walk *walk,
			   unsigned int visits, u64 ballast, struct extmem_room *room)
{
	*room = (struct extmem_room){ .room = EXTMEM_UNLIMITED, .limit = extmem_room_limit(memcg) };
	if (!room->limit)
		return;
	walk_cache(memcg, walk, visits);
	room->usage = (u64)page_counter_read(&memcg->memory) << PAGE_SHIFT;
	room->cache = min((u64)walk->pages << PAGE_SHIFT, room->usage);
	set_room(room, ballast, extmem_room_swap_left(memcg));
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
	set_room(room, 0, swap_allowed(NULL));
}

/* It is negative where a limit has been passed. */
static long hard_room(struct mem_cgroup *memcg)
{
	long room = counter_room(&memcg->memory);

	return is_version_2() ? room : min(room, counter_room(&memcg->memsw));
}

/* The one with the least room, from @memcg up. The caller keeps @memcg alive. */
struct mem_cgroup *extmem_room_fullest(struct mem_cgroup *memcg, long *room)
{
	struct mem_cgroup *fullest = NULL;

	for (*room = LONG_MAX; memcg; memcg = parent_mem_cgroup(memcg)) {
		long own = hard_room(memcg);

		if (own < *room) {
			*room = own;
			fullest = memcg;
		}
	}
	return fullest;
}

/* Adds up own_pages() until there are @enough. A tree that is too large to tell has enough. */
static bool tree_has(struct mem_cgroup *memcg, bool file, long enough)
{
	struct cgroup_subsys_state *css;
	int visits = RECLAIM_VISITS;

	rcu_read_lock();
	css_for_each_descendant_pre(css, &memcg->css) {
		enough -= own_pages(mem_cgroup_from_css(css), file);
		if (enough <= 0 || !--visits)
			break;
	}
	rcu_read_unlock();
	return css;
}

static long code_pages(struct mem_cgroup *memcg)
{
	return min(CODE_PAGES, READ_ONCE(memcg->memory.max) / 16);
}

static bool covers(struct mem_cgroup *memcg, long room, long nr_pages)
{
	return nr_pages <= room || tree_has(memcg, true, nr_pages - room + code_pages(memcg));
}

/* Whether @nr_pages fit under the cgroup's own hard limit, without the loss of anybody's code. */
bool extmem_room_covers(struct mem_cgroup *memcg, long nr_pages)
{
	return covers(memcg, hard_room(memcg), nr_pages);
}

/* The same for every limit above it too, and for those that only throttle. */
bool extmem_room_spares(struct mem_cgroup *memcg, long nr_pages)
{
	for (; memcg && parent_mem_cgroup(memcg); memcg = parent_mem_cgroup(memcg)) {
		long room = READ_ONCE(memcg->memory.high) - page_counter_read(&memcg->memory);

		if (!covers(memcg, min(hard_room(memcg), room), nr_pages))
			return false;
	}
	return true;
}

/*
 * Whether a full cgroup has nothing left to reclaim but code. Slab is on no list of pages,
 * and only reclaim's success tells whether a lot of it is a cache.
 */
bool extmem_room_is_exhausted(struct mem_cgroup *memcg, bool reclaimed)
{
	long usage = page_counter_read(&memcg->memory), code = code_pages(memcg);
	/* While reclaim succeeds, it may simply not have come to swapping yet. */
	unsigned long swap = reclaimed ? swap_allowed(memcg) : extmem_room_swap_left(memcg);

	if (tree_has(memcg, true, code) || swap >= SZ_1M >> PAGE_SHIFT)
		return false;
	/* Beside it there may be code, ballast and page tables, of about @code pages each. */
	return !reclaimed || tree_has(memcg, false, usage - usage / 256 - 3 * code);
}
