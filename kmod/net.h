/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _EXTMEM_NET_H
#define _EXTMEM_NET_H

#include <linux/spinlock.h>
#include <linux/time64.h>
#include <linux/workqueue.h>

#include "ballast.h"
#include "ticket.h"

/* An episode lasts longer only while a party is reading its code back. */
#define EXTMEM_EPISODE_NS	(2 * NSEC_PER_SEC)
#define EXTMEM_MAX_EPISODE_NS	(2 * EXTMEM_EPISODE_NS)
#define EXTMEM_MAX_PARTIES	16

/* A process that an episode waits for. */
struct extmem_party {
	const struct pid *tgid;		/* only compared */
	pid_t collector;		/* its collecting thread, as that knows itself; or 0 */
	unsigned long nr_taken;		/* pages of ballast */
	u64 thrashed_at;		/* when a charge of its last evicted page cache */
};

struct extmem_hold_stats {
	u64 episodes;
	u64 held_ns;
	u64 kills_averted;
};

struct extmem_debt {
	u64 repaid_at;		/* when the time held so far has been made up for */
	u64 open_until;		/* after the net has given up */
};

enum extmem_net_state {
	EXTMEM_NET_OPEN,	/* the OOM killer may act */
	EXTMEM_NET_READY,
	EXTMEM_NET_HOLDING,	/* in an episode */
};

/* What catches the tasks of one cgroup when it runs out of room. It is freed through RCU. */
struct extmem_net {
	struct mem_cgroup *memcg;
	struct hlist_node hash;
	struct list_head link;		/* in extmem_nets */
	u32 domain;			/* the id of its group */
	struct extmem_ballast ballast;
	struct extmem_tickets tickets;
	struct extmem_anchor *anchor;	/* the keeper's */
	struct work_struct keeper;
	struct rcu_work freeing;

	/* Over all that follows. It nests outside the locks of ballast and tickets. */
	spinlock_t lock;
	enum extmem_net_state state;
	u64 began_at;
	u64 full_since;			/* or 0, from when tasks are let go until it fills again */
	u64 held_ns;			/* in this episode, before that */
	long kills_before;
	bool had_room;			/* at some time in this episode */
	bool rescued;			/* and a collection had made it */
	unsigned int nr_parties;
	struct extmem_party parties[EXTMEM_MAX_PARTIES];

	/* These change only under extmem_lock too. */
	unsigned int failures;		/* episodes in a row that made no room */
	u64 ended_at;			/* the last episode */
	u64 kept_at;			/* when the sampler last called the keeper */
	struct extmem_debt debt;
	struct extmem_hold_stats stats;
};

/* Under extmem_lock, as are the functions that follow. */
extern struct list_head extmem_nets;
extern struct extmem_hold_stats extmem_hold_totals;

struct extmem_net *extmem_net_create(struct mem_cgroup *memcg, u32 domain);
void extmem_net_destroy(struct extmem_net *net);
void extmem_net_keep(struct extmem_net *net, unsigned long nr_pages, u64 now);
void extmem_net_set_parties(struct extmem_net *net, struct extmem_party *parties,
			    unsigned int count);
u64 extmem_net_thrashed_at(struct extmem_net *net, const struct pid *tgid);
void extmem_net_let_go(struct extmem_net *net, bool collected);
void extmem_net_end_episode(struct extmem_net *net, u64 now);

/* These need only the RCU lock. */
struct extmem_net *extmem_net_find(const struct mem_cgroup *memcg);
bool extmem_net_has_room(struct extmem_net *net);
void extmem_net_call_keeper(struct extmem_net *net);

/* Under the net's lock. */
void extmem_net_begin_episode(struct extmem_net *net, u64 now);
void extmem_net_note_full(struct extmem_net *net, u64 now);
struct extmem_party *extmem_net_party(struct extmem_net *net, const struct pid *tgid);

/* When the episode that is on began, or 0. Only extmem_lock keeps it from ending. */
static inline u64 extmem_net_began_at(const struct extmem_net *net)
{
	return net ? READ_ONCE(net->began_at) : 0;
}

/* An episode goes on until its collections end, but holds nobody while there is room. */
static inline bool extmem_net_is_full(const struct extmem_net *net)
{
	return net && READ_ONCE(net->full_since);
}

bool extmem_net_works(void);

int extmem_net_init(void);
void extmem_net_exit(void);

#endif /* _EXTMEM_NET_H */
