/* SPDX-License-Identifier: GPL-2.0-only */
/* The arithmetic of sharing. It does no I/O, and the tests build it in userspace. */
#ifndef _EXTMEM_SHARE_H
#define _EXTMEM_SHARE_H

#include <linux/list.h>

#include "policy.h"

/*
 * A party to the sharing. The host is the root; under it come cgroups, then
 * users, processes, and heaps, which are the leaves.
 */
struct extmem_node {
	struct extmem_node *parent;
	struct list_head sibling;
	struct list_head children;

	u64 room;		/* the most that it can be granted */
	u64 max_want;		/* the most that it can take from others */
	u64 growth;		/* set on leaves, and summed for the rest */
	u64 want;		/* likewise */

	/* Room that is kept for allocations which are too large to stop half-way. */
	u64 limit;		/* its own, or 0 */
	bool has_tenants;	/* its children are cgroups or users */
	u64 part;		/* the most of the margin that one child can take */
	u64 promise_part;	/* and of what is promised */
	u64 margin;		/* set on leaves, and summed for the rest */
	u64 promised;		/* likewise */

	u64 grant;		/* the result */
	u64 poured;
};

/* What a heap says of itself. Any values are safe, up to EXTMEM_UNLIMITED. */
struct extmem_report {
	u64 total;
	u64 floor;
	u64 headroom;
	u64 high_water;
	u64 step;
};

void extmem_node_init(struct extmem_node *node);
void extmem_node_link(struct extmem_node *node, struct extmem_node *parent);
struct extmem_node *extmem_node_after(struct extmem_node *node, const struct extmem_node *root);
struct extmem_node *extmem_node_next(struct extmem_node *node, const struct extmem_node *root);

u64 extmem_share_max_want(u64 rss);
void extmem_share_claim(struct extmem_node *leaf, const struct extmem_report *report, u64 rss,
			bool idle);
void extmem_share_margins(struct extmem_node *root);
bool extmem_share_can_promise(const struct extmem_node *leaf, u64 bytes);
void extmem_share_set_promise(struct extmem_node *leaf, u64 bytes);
void extmem_share_out(struct extmem_node *root);
void extmem_share_admit(struct extmem_node *leaf);
void extmem_share_withdraw(struct extmem_node *leaf);
u64 extmem_share_ceiling(const struct extmem_report *report, u64 grant, u64 soft_room);
u64 extmem_share_held(const struct extmem_report *report);
u64 extmem_share_promise(const struct extmem_report *report, u64 rss, bool idle);

#endif /* _EXTMEM_SHARE_H */
