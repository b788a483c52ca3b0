/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _EXTMEM_GROUP_H
#define _EXTMEM_GROUP_H

#include <linux/mutex.h>
#include <linux/timerqueue.h>
#include <linux/uidgid.h>
#include <linux/xarray.h>

#include "net.h"
#include "room.h"
#include "share.h"
#include "user.h"

/* The least of the last few costs of a job, since being preempted is no cost. */
struct extmem_cost {
	u64 ns[4];
	unsigned int count;
};

/* When a domain is measured and sampled. See sampler.c. */
struct extmem_schedule {
	struct timerqueue_node timer;	/* in extmem_schedules, if it is to be measured */
	u64 interval;
	u64 earliest_at;		/* of any more work */
	u64 sample_at;			/* the next, if nothing happens */
	u64 sampled_at;			/* when the last began */
	struct extmem_room sampled;	/* what that found */
	struct extmem_cost measuring, sampling;
};

/*
 * An inner node of the sharing tree: the host, a memory cgroup, or one user's
 * processes in one of those. It lasts while it has children. A group with a
 * limit is a domain.
 */
struct extmem_group {
	struct extmem_node node;
	struct mem_cgroup *memcg;	/* NULL for the host and its users */
	kuid_t uid;			/* INVALID_UID unless it is a user */
	struct extmem_user *maker;	/* whose cap it counts against */
	struct hlist_node hash;
	u32 id;

	struct extmem_schedule schedule;
	struct extmem_net *net;		/* once it has wanted one */
	unsigned long ballast_pages;	/* that it is allowed */

	/* As of the last measurement. */
	u64 measured_at;
	struct extmem_room room;
	struct extmem_cache_walk walk;
	u64 fall_rate;			/* of room, in bytes a second */
	u64 fastest_rate;		/* of those or of a burst, fading over seconds */
	u64 had_room_at;		/* or when it was first measured */

	/* Of a domain, as of its last sample. */
	bool has_collector;
	bool has_one_user;
};

/*
 * One lock covers every heap, process and group. Only our own workers take it (see
 * call.c), for a bounded amount of work, with no access to user memory and no wait
 * for a cgroup's reclaim.
 */
extern struct mutex extmem_lock;

extern struct timerqueue_head extmem_schedules;

/* By id; the host is 0. */
extern struct xarray extmem_groups;
extern struct extmem_group extmem_host;

static inline struct extmem_group *extmem_group_above(const struct extmem_node *node)
{
	return node->parent ? container_of(node->parent, struct extmem_group, node) : NULL;
}

/* Walks the groups from @root down, parents first. */
struct extmem_group *extmem_group_next(struct extmem_group *group, const struct extmem_group *root);
int extmem_group_join(struct extmem_node *node, struct mem_cgroup *memcg, struct extmem_user *user);
void extmem_group_leave(struct extmem_node *node);
void extmem_group_measure(struct extmem_group *group);
struct extmem_group *extmem_group_tightest(struct extmem_group *group);

static inline u64 extmem_group_ballast(const struct extmem_group *group)
{
	return group->net ? (u64)READ_ONCE(group->net->ballast.nr_pages) << PAGE_SHIFT : 0;
}

int extmem_group_init(void);
void extmem_group_exit(void);

#endif /* _EXTMEM_GROUP_H */
