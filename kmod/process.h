/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _EXTMEM_PROCESS_H
#define _EXTMEM_PROCESS_H

#include <linux/ratelimit_types.h>

#include "group.h"

struct netlink_ext_ack;

/* The heaps that one thread group has registered from one address space. */
struct extmem_process {
	struct extmem_node node;
	struct hlist_node hash;
	struct pid *pid;
	struct mm_struct *mm;
	struct extmem_user *user;
	u64 exec_id;
	u32 id;
	unsigned int nr_heaps;
	struct ratelimit_state samples;
	struct ratelimit_state collects;

	/* As of the last sample. */
	u64 rss;
	u64 anon;		/* the anonymous part of that, with what is in swap */
	u64 charged;		/* its heaps' totals */
	u64 uncharged;		/* anon, less those */
	u64 unreported;		/* less also what they have freed and not yet trimmed */
	u64 collections;	/* of all its heaps */
	u64 collected_at;
	u64 unreported_floor;	/* the least since then */
	u64 grown_to;		/* unreported memory, in steps of EXTMEM_MIN_GRANT */
	u64 grew_at;
};

extern struct xarray extmem_processes;

static inline struct extmem_group *extmem_process_domain(const struct extmem_process *process)
{
	return extmem_group_tightest(extmem_group_above(&process->node));
}

struct extmem_process *extmem_process_get(struct task_struct *task, struct netlink_ext_ack *extack);
void extmem_process_put(struct extmem_process *process);
struct extmem_process *extmem_process_find(const struct pid *pid);
bool extmem_process_alive(const struct extmem_process *process);
void extmem_process_measure(struct extmem_process *process);
int extmem_process_follow(struct extmem_process *process);
u64 extmem_process_rss(const struct extmem_process *process);
u64 extmem_process_anon(const struct extmem_process *process);

#endif /* _EXTMEM_PROCESS_H */
