// SPDX-License-Identifier: GPL-2.0-only
/* One sample of a domain: read all that is below it, share its room, and ask if that is short. */
#include "ask.h"
#include "heap.h"
#include "page.h"
#include "sample.h"
#include "trace.h"

#define RESERVATION_NS	NSEC_PER_SEC

/* These change the tree, so only the host's sample, whose root stays, does them. */
static void follow_exits_and_moves(void)
{
	struct extmem_process *process;
	struct extmem_heap *heap;
	unsigned long id;

	xa_for_each(&extmem_heaps, id, heap) {
		if (!extmem_heap_alive(heap))
			extmem_heap_remove(heap);
		cond_resched();
	}
	xa_for_each(&extmem_processes, id, process) {
		extmem_process_follow(process);
		cond_resched();
	}
}

static void follow_unreported(struct extmem_process *process, u64 collections, u64 now)
{
	if (collections != process->collections)
		process->collected_at = now;
	if (process->collected_at == now || process->unreported < process->unreported_floor)
		process->unreported_floor = process->unreported;
	process->collections = collections;

	if (process->unreported >= process->grown_to + EXTMEM_MIN_GRANT)
		process->grew_at = now;
	if (process->grew_at == now || process->unreported < process->grown_to)
		process->grown_to = process->unreported;
}

static void read_process(struct extmem_process *process, u64 now)
{
	u64 held = 0, collections = 0;
	struct extmem_heap *heap;

	process->charged = 0;
	extmem_process_for_each_heap(heap, process) {
		u64 total = heap->report.total;

		extmem_page_report(heap->page, &heap->report);
		if (heap->report.total != total)
			heap->changed_at = now;
		process->charged = min(process->charged + heap->report.total, EXTMEM_UNLIMITED);
		held = min(held + extmem_share_held(&heap->report), EXTMEM_UNLIMITED);
		heap->collections = READ_ONCE(heap->page->stats.collections);
		collections += heap->collections;
	}
	extmem_process_measure(process);
	process->uncharged = extmem_policy_minus(process->anon, process->charged);
	process->unreported = extmem_policy_minus(process->anon, held);
	process->node.max_want = extmem_share_max_want(process->rss);
	follow_unreported(process, collections, now);
}

static void read_processes(struct extmem_group *domain, u64 now)
{
	struct extmem_process *process = NULL;
	struct extmem_heap *heap;

	domain->has_collector = false;
	domain->has_one_user = true;
	for (heap = extmem_heap_first(domain); heap; heap = extmem_heap_next(heap, domain)) {
		if (heap->process != process) {
			if (process && process->user != heap->process->user)
				domain->has_one_user = false;
			process = heap->process;
			read_process(process, now);
			cond_resched();
		}
		domain->has_collector |= !extmem_heap_observes(heap);
		extmem_ask_check_answer(heap, now);
	}
}

/* What is left of a promise: the room that the process has taken since is measured already. */
static u64 still_promised(struct extmem_heap *heap, u64 now)
{
	struct extmem_reservation *reservation = &heap->reservation;

	if (now >= reservation->until || heap->report.total > reservation->total)
		reservation->bytes = 0;
	reservation->total = heap->report.total;
	reservation->anon = min(reservation->anon, heap->process->anon);
	return extmem_policy_minus(reservation->bytes, heap->process->anon - reservation->anon);
}

static void claim(struct extmem_heap *heap, u64 now)
{
	const struct extmem_process *process = heap->process;
	bool idle = extmem_heap_observes(heap) ||
		    (extmem_heap_idle(heap, now) && now - process->grew_at >= EXTMEM_IDLE_NS);
	u64 unreported = process->unreported - process->unreported_floor;
	u64 step = idle ? 0 : min(heap->report.step, process->anon);

	extmem_share_set_promise(&heap->node, still_promised(heap, now));
	heap->node.margin = max(step, heap->node.promised);
	/*
	 * Room was measured between the two readings of the total. With the lower
	 * one, neither growth nor a collection in between is granted twice.
	 */
	heap->report.total = min(heap->report.total, extmem_page_total(heap->page));
	extmem_share_claim(&heap->node, &heap->report, process->rss, idle);
	heap->node.growth += unreported / process->nr_heaps;
}

static void set_ceiling(struct extmem_heap *heap)
{
	const struct extmem_room *room = &extmem_process_domain(heap->process)->room;
	/* What the common margin does not cover of its next step has to fit in its own grant. */
	u64 uncovered = extmem_policy_minus(heap->node.margin, heap->process->node.part);
	u64 grant = extmem_policy_minus(heap->node.grant, uncovered);
	u64 old = heap->ceiling;

	heap->ceiling = extmem_share_ceiling(&heap->report, grant, room->soft);
	WRITE_ONCE(heap->page->room, max(room->room, room->soft));
	WRITE_ONCE(heap->page->ceiling, heap->ceiling);
	if (!old || heap->ceiling < old)
		extmem_page_poke(heap->page);
	if (heap->ceiling != old)
		trace_extmem_ceiling(heap);
}

/* If @domain is the host, any heap, process or other group may be gone afterwards. */
void extmem_sample(struct extmem_group *domain, u64 now)
{
	struct extmem_group *group;
	struct extmem_heap *heap;

	lockdep_assert_held(&extmem_lock);

	if (domain == &extmem_host)
		follow_exits_and_moves();
	read_processes(domain, now);
	for (group = domain; group; group = extmem_group_next(group, domain)) {
		extmem_group_measure(group);
		cond_resched();
	}
	if (!domain->room.limit)
		return;

	for (heap = extmem_heap_first(domain); heap; heap = extmem_heap_next(heap, domain))
		claim(heap, now);
	extmem_share_margins(&domain->node);
	/* Under a tighter limit the shares come from that one's more frequent samples. */
	if (extmem_group_tightest(domain) == domain) {
		extmem_share_out(&domain->node);
		for (heap = extmem_heap_first(domain); heap; heap = extmem_heap_next(heap, domain))
			set_ceiling(heap);
	}
	/* While tasks are held, the episode chooses whom to ask. */
	if (!extmem_net_is_full(domain->net))
		extmem_ask_if_short(domain, now);
}

/* Gives a new heap its first ceiling, without a whole sample. */
void extmem_sample_newcomer(struct extmem_heap *heap, u64 now)
{
	struct extmem_group *group = extmem_group_above(&heap->process->node);

	for (; group; group = extmem_group_above(&group->node))
		group->has_collector |= !extmem_heap_observes(heap);
	extmem_share_admit(&heap->node);
	extmem_page_report(heap->page, &heap->report);
	heap->process->charged = min(heap->process->charged + heap->report.total, EXTMEM_UNLIMITED);
	heap->changed_at = now;
	set_ceiling(heap);
}

/* Any earlier promise ends, even if this one is refused. */
bool extmem_sample_reserve(struct extmem_heap *heap, u64 bytes, u64 now)
{
	heap->reservation.bytes = 0;
	extmem_share_set_promise(&heap->node, 0);
	extmem_group_measure(extmem_process_domain(heap->process));
	if (!extmem_share_can_promise(&heap->node, bytes))
		return false;
	extmem_share_set_promise(&heap->node, bytes);
	extmem_process_measure(heap->process);
	heap->reservation = (struct extmem_reservation){
		.bytes = bytes,
		.until = now + RESERVATION_NS,
		.total = extmem_page_total(heap->page),
		.anon = heap->process->anon,
	};
	return true;
}
