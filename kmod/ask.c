// SPDX-License-Identifier: GPL-2.0-only
/*
 * Requests to collect. A heap that charges meets its ceiling by itself; these are
 * for the ones that sit on memory while others run out.
 */
#include <linux/ktime.h>

#include "ask.h"
#include "family.h"
#include "heap.h"
#include "page.h"
#include "trace.h"

/* A heap that has not charged for this long may not do so in time. */
#define QUIET_NS	(50 * NSEC_PER_MSEC)
#define MIN_DEADLINE_NS	(100 * NSEC_PER_MSEC)
#define MAX_DEADLINE_NS	(500 * NSEC_PER_MSEC)
/* For one domain in one sample. */
#define MAX_ASKS	16

void extmem_ask(struct extmem_heap *heap, enum extmem_ask ask)
{
	u64 cost = READ_ONCE(heap->page->cost_ns);

	lockdep_assert_held(&extmem_lock);

	if (!heap->deadline)
		heap->deadline = ktime_get_ns() + MIN_DEADLINE_NS +
				 2 * min_t(u64, cost, (MAX_DEADLINE_NS - MIN_DEADLINE_NS) / 2);
	extmem_page_ask(heap->page, ask, ++heap->asked[ask]);
	extmem_family_notify(heap, ask);
	trace_extmem_request(heap, ask);
}

static void check_answer(struct extmem_heap *heap, u64 now)
{
	u64 total = heap->report.total;

	if (heap->deadline && READ_ONCE(heap->page->served) == extmem_heap_asked(heap)) {
		heap->deadline = 0;
		heap->answered_at = now;
		heap->answered_total = extmem_page_total(heap->page);
	} else if (now - heap->answered_at > EXTMEM_PEACE_NS ||
		   total >= heap->answered_total + EXTMEM_MIN_GRANT ||
		   total + EXTMEM_MIN_GRANT <= heap->answered_total) {
		heap->answered_at = 0;
	}
	heap->stalled = heap->deadline && now > heap->deadline;
}

/* What asking would bring, or will if the heap has been asked. */
static u64 promise_of(const struct extmem_heap *heap, const struct extmem_group *domain, u64 now)
{
	bool idle = extmem_heap_idle(heap, now);
	/* A process cannot promise the same memory through each of its heaps. */
	u64 promise = extmem_share_promise(&heap->report,
					   heap->process->rss / heap->process->nr_heaps, idle);

	if (heap->deadline)
		return heap->stalled ? 0 : promise;
	if (heap->answered_at || extmem_heap_observes(heap) || promise < EXTMEM_MIN_GRANT)
		return 0;
	if (idle || (domain->room.room < EXTMEM_SHORT_ROOM && now - heap->changed_at >= QUIET_NS))
		return promise;
	return 0;
}

/* The most promising heap that is still to be asked; and what those already asked promise. */
static struct extmem_heap *best_heap(struct extmem_group *domain, u64 now, u64 *promised)
{
	struct extmem_heap *heap, *best = NULL;
	struct extmem_node *node;
	u64 most = 0;

	*promised = 0;
	for (node = &domain->node; node; node = extmem_node_next(node, &domain->node)) {
		u64 promise;

		heap = extmem_heap_of(node);
		if (!heap)
			continue;
		promise = promise_of(heap, domain, now);
		if (heap->deadline) {
			*promised += promise;
		} else if (promise > most) {
			most = promise;
			best = heap;
		}
	}
	return best;
}

static void ask_in_domain(struct extmem_group *domain, u64 now)
{
	u64 wanted = extmem_policy_wanted_room(domain->room.limit, domain->fall_rate);
	u64 room = domain->room.room, promised;
	int asks;

	for (asks = 0; asks < MAX_ASKS && room < wanted; asks++) {
		struct extmem_heap *heap = best_heap(domain, now, &promised);

		/* With no room left, nobody's word is taken for what it will give back. */
		if (!heap || (room && room + promised >= 2 * wanted))
			return;
		extmem_ask(heap, room ? EXTMEM_ASK_MODERATE : EXTMEM_ASK_CRITICAL);
		cond_resched();
	}
}

void extmem_ask_where_short(u64 now)
{
	struct extmem_group *group;
	struct extmem_heap *heap;
	unsigned long id;

	xa_for_each(&extmem_heaps, id, heap)
		check_answer(heap, now);
	xa_for_each(&extmem_groups, id, group)
		if (group->room.limit)
			ask_in_domain(group, now);
}
