/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _EXTMEM_HEAP_H
#define _EXTMEM_HEAP_H

#include <linux/extmem.h>
#include <linux/time64.h>

#include "process.h"

#define EXTMEM_IDLE_NS	(NSEC_PER_SEC / 2)

struct sock;

/* The least memory that a process has had at any sample since its heap was asked. */
struct extmem_least {
	u64 anon;
	u64 uncharged;
};

/* Requests that a heap has yet to answer. Times are in nanoseconds, here and below. */
struct extmem_request {
	u64 deadline;		/* of the first; 0 if there is none */
	u64 repeat_at;
	u64 anon;		/* of its process, at the first */
	struct extmem_least least;
	unsigned int repeats;
	u32 awaited;		/* the sum of asked[] before any repeat */
	bool stalled;		/* past the deadline, at the last sample */
	u64 urged_at;		/* when an episode began to wait for it, or 0 */
	bool hopeless;		/* and has stopped waiting */
};

/* A heap's last answer, for as long as that spares it from being asked. */
struct extmem_answer {
	u64 at;			/* 0 if there is none */
	u64 total;
	bool total_moved;
	u64 peak;		/* the most anonymous memory at which it was asked */
	struct extmem_least least;
};

/* Room that EXTMEM_CMD_RESERVE has promised. */
struct extmem_reservation {
	u64 bytes;		/* 0 if there is none */
	u64 until;
	u64 total;		/* the heap's lowest since then */
	u64 anon;		/* and its process's */
};

struct extmem_heap {
	struct extmem_node node;
	struct hlist_node hash;
	struct extmem_process *process;
	struct sock *sk;
	struct extmem_page *page;
	unsigned long nr_pinned;
	u32 portid;
	unsigned long id;

	/* Our own copies of what we write to the page. */
	u64 ceiling;
	u32 asked[__EXTMEM_ASK_COUNT];

	/* The sampler's. */
	struct extmem_report report;
	u64 changed_at;
	u64 collections;	/* as the page counts them */
	struct extmem_request request;
	struct extmem_answer answer;
	struct extmem_reservation reservation;
};

extern struct xarray extmem_heaps;

#define extmem_process_for_each_heap(heap, process) \
	list_for_each_entry(heap, &(process)->node.children, node.sibling)

/* Groups and processes go with their last child, so any other leaf is an empty host. */
static inline struct extmem_heap *extmem_heap_of(struct extmem_node *node)
{
	if (!node->parent || !list_empty(&node->children))
		return NULL;
	return container_of(node, struct extmem_heap, node);
}

/* The next heap below @domain, or with NULL the first. */
static inline struct extmem_heap *extmem_heap_next(struct extmem_heap *heap,
						   struct extmem_group *domain)
{
	struct extmem_node *node = heap ? &heap->node : &domain->node;

	do {
		node = extmem_node_next(node, &domain->node);
	} while (node && !extmem_heap_of(node));
	return node ? extmem_heap_of(node) : NULL;
}

static inline struct extmem_heap *extmem_heap_first(struct extmem_group *domain)
{
	return extmem_heap_next(NULL, domain);
}

static inline u32 extmem_heap_asked(const struct extmem_heap *heap)
{
	return heap->asked[EXTMEM_ASK_MODERATE] + heap->asked[EXTMEM_ASK_CRITICAL] +
	       heap->asked[EXTMEM_ASK_OPERATOR];
}

static inline bool extmem_heap_idle(const struct extmem_heap *heap, u64 now)
{
	return now - heap->changed_at >= EXTMEM_IDLE_NS;
}

static inline bool extmem_heap_observes(const struct extmem_heap *heap)
{
	return READ_ONCE(heap->page->flags) & EXTMEM_HEAP_F_OBSERVE;
}

struct extmem_heap *extmem_heap_create(struct sock *sk, u32 portid, u64 address,
				       struct netlink_ext_ack *extack);
void extmem_heap_free(struct extmem_heap *heap);
int extmem_heap_add(struct extmem_heap *heap, struct task_struct *task,
		    struct netlink_ext_ack *extack);
struct extmem_heap *extmem_heap_find(const struct sock *sk, u32 portid);
bool extmem_heap_alive(const struct extmem_heap *heap);
void extmem_heap_remove(struct extmem_heap *heap);

int extmem_heap_init(void);
void extmem_heap_exit(void);

#endif /* _EXTMEM_HEAP_H */
