/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _EXTMEM_GROUP_H
#define _EXTMEM_GROUP_H

#include <linux/mutex.h>
#include <linux/uidgid.h>
#include <linux/xarray.h>

#include "room.h"
#include "share.h"
#include "user.h"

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

	/* As of the last sample. */
	struct extmem_room room;
	struct extmem_cache_walk walk;
	u64 fall_rate;			/* of room, in bytes a second */
	u64 had_room_at;		/* or when it was first sampled */
};

/*
 * One lock covers every heap, process and group. A caller does a bounded amount
 * of work under it, with no access to user memory and no allocation that is
 * charged to a cgroup. It can still be preempted or throttled there.
 */
extern struct mutex extmem_lock;

/* By id; the host is 0. */
extern struct xarray extmem_groups;
extern struct extmem_group extmem_host;

static inline struct extmem_group *extmem_group_above(const struct extmem_node *node)
{
	return node->parent ? container_of(node->parent, struct extmem_group, node) : NULL;
}

int extmem_group_join(struct extmem_node *node, struct mem_cgroup *memcg, struct extmem_user *user);
void extmem_group_leave(struct extmem_node *node);
void extmem_group_measure(struct extmem_group *group);
struct extmem_group *extmem_group_tightest(struct extmem_group *group);

int extmem_group_init(void);
void extmem_group_exit(void);

#endif /* _EXTMEM_GROUP_H */
