/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _EXTMEM_ROOM_H
#define _EXTMEM_ROOM_H

#include <linux/types.h>

struct cgroup_subsys_state;
struct mem_cgroup;

struct extmem_room {
	u64 limit;	/* 0 if there is none; the rest is then not measured */
	u64 usage;
	u64 cache;
	u64 room;
	u64 soft;	/* the room that swap stands for */
};

/* Adding up the page cache under a cgroup, which in a large tree takes several samples. */
struct extmem_cache_walk {
	struct cgroup_subsys_state *at;	/* the last that was counted, with a reference; or NULL */
	unsigned long so_far;
	unsigned long pages;		/* the result of the last whole walk */
};

void extmem_cache_walk_end(struct extmem_cache_walk *walk);
u64 extmem_room_limit(struct mem_cgroup *memcg);
void extmem_room_of_cgroup(struct mem_cgroup *memcg, struct extmem_cache_walk *walk,
			   unsigned int visits, u64 ballast, struct extmem_room *room);
void extmem_room_of_host(struct extmem_room *room);

/* The rest are about the hard limit alone, count in pages, and are safe inside reclaim. */
unsigned long extmem_room_swap_left(struct mem_cgroup *memcg);
struct mem_cgroup *extmem_room_fullest(struct mem_cgroup *memcg, long *room);
bool extmem_room_covers(struct mem_cgroup *memcg, long nr_pages);
bool extmem_room_spares(struct mem_cgroup *memcg, long nr_pages);
bool extmem_room_is_exhausted(struct mem_cgroup *memcg, bool reclaimed);

#endif /* _EXTMEM_ROOM_H */
