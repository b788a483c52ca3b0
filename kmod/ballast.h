/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _EXTMEM_BALLAST_H
#define _EXTMEM_BALLAST_H

#include <linux/list.h>
#include <linux/types.h>

struct mem_cgroup;

/* Pages that are charged to a cgroup, to be given back when it has no others. */
struct extmem_ballast {
	struct mem_cgroup *memcg;
	struct list_head link;		/* among those that have pages */
	struct list_head pages;
	unsigned long nr_pages;		/* these two may be read with READ_ONCE() */
	unsigned long nr_wanted;
};

void extmem_ballast_init(struct extmem_ballast *ballast, struct mem_cgroup *memcg);
int extmem_ballast_fill(struct extmem_ballast *ballast, gfp_t gfp);

/* These do not sleep. Those that give pages back return how many. */
void extmem_ballast_want(struct extmem_ballast *ballast, unsigned long nr_pages);
unsigned long extmem_ballast_drop(struct extmem_ballast *ballast, unsigned long nr_pages);
unsigned long extmem_ballast_drop_under(struct mem_cgroup *memcg, unsigned long nr_pages);
unsigned long extmem_ballast_total(void);

#endif /* _EXTMEM_BALLAST_H */
