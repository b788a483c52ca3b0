// SPDX-License-Identifier: GPL-2.0-only
/*
 * Requests to collect. A heap that charges what it allocates meets its ceiling by
 * itself. These are for the heaps that sit on memory while others run out, and for
 * those whose process holds memory that they do not report.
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
/* The wait before a request is repeated doubles this many times, to 3.2 s. */
#define MAX_DOUBLINGS	5U
/* While there is any room, less unreported memory than this is not worth a collection. */
#define MIN_UNREPORTED	((u64)SZ_4M)
/* New requests for one domain in one sample. */
#define MAX_ASKS	16
/* A heap rests for this part of the time for which there has been no room. */
#define REST_DIVISOR	4
/* Until the next sample, and then until a request of that one stops a process. */
#define LEAD_MS		40

/* What asking a heap may bring back. */
struct promise {
	u64 bytes;
	bool reported;	/* or else it is a guess from resident memory, which may all be alive */
	bool first;	/* it has not answered lately */
};

static u64 time_to_answer(const struct extmem_heap *heap)
{
	u64 cost = READ_ONCE(heap->page->cost_ns);

	return MIN_DEADLINE_NS + 2 * min_t(u64, cost, (MAX_DEADLINE_NS - MIN_DEADLINE_NS) / 2);
}

static void send_request(struct extmem_heap *heap, enum extmem_ask ask)
{
	lockdep_assert_held(&extmem_lock);

	extmem_page_ask(heap->page, ask, ++heap->asked[ask]);
	extmem_family_notify(heap, ask);
	trace_extmem_request(heap, ask);
}

void extmem_ask(struct extmem_heap *heap, enum extmem_ask ask)
{
	struct extmem_request *request = &heap->request;

	if (!request->deadline) {
		request->deadline = ktime_get_ns() + time_to_answer(heap);
		request->repeat_at = request->deadline;
		request->anon = heap->process->anon;
		request->least = (struct extmem_least){ U64_MAX, U64_MAX };
	}
	send_request(heap, ask);
	request->awaited = extmem_heap_asked(heap);
}

/* To a heap that has been asked already, this is a repeat, which needs no answer of its own. */
void extmem_ask_urgently(struct extmem_heap *heap)
{
	if (heap->request.deadline)
		send_request(heap, EXTMEM_ASK_CRITICAL);
	else
		extmem_ask(heap, EXTMEM_ASK_CRITICAL);
}

static void repeat_if_due(struct extmem_heap *heap, u64 now)
{
	struct extmem_request *request = &heap->request;

	if (!request->deadline || now <= request->repeat_at || extmem_heap_observes(heap))
		return;
	request->repeats = min(request->repeats + 1, MAX_DOUBLINGS);
	request->repeat_at = now + max_t(u64, time_to_answer(heap),
					 MIN_DEADLINE_NS << request->repeats);
	send_request(heap, EXTMEM_ASK_CRITICAL);
}

/* Repeats need no answer of their own, or a slow collector might never catch up with them. */
bool extmem_ask_is_answered(const struct extmem_heap *heap)
{
	u32 awaited = heap->request.awaited, served = READ_ONCE(heap->page->served);

	return heap->request.deadline && served - awaited <= extmem_heap_asked(heap) - awaited;
}

static void follow_least(struct extmem_least *least, const struct extmem_process *process)
{
	least->anon = min(least->anon, process->anon);
	least->uncharged = min(least->uncharged, process->uncharged);
}

/*
 * By now a fast process may have refilled what it freed, so growth counts from the least. But
 * uncharged memory also rises when charges are released, and only what is resident is growth.
 */
static void take_answer(struct extmem_heap *heap, u64 now)
{
	struct extmem_least least = heap->request.least;
	u64 refilled = heap->process->anon - least.anon;

	least.uncharged = max(least.uncharged,
			      extmem_policy_minus(heap->process->uncharged, refilled));
	heap->answer = (struct extmem_answer){
		.at = now,
		.peak = max(heap->request.anon, heap->answer.at ? heap->answer.peak : 0),
		.total = extmem_page_total(heap->page),
		.least = least,
	};
	heap->request = (struct extmem_request){};
}

static void follow_answer(struct extmem_heap *heap, u64 now)
{
	struct extmem_answer *answer = &heap->answer;
	u64 total = heap->report.total;

	if (now - answer->at > EXTMEM_PEACE_NS)
		answer->at = 0;
	if (total >= answer->total + EXTMEM_MIN_GRANT || total + EXTMEM_MIN_GRANT <= answer->total)
		answer->total_moved = true;
	follow_least(&answer->least, heap->process);
}

void extmem_ask_check_answer(struct extmem_heap *heap, u64 now)
{
	struct extmem_request *request = &heap->request;

	if (!request->deadline) {
		follow_answer(heap, now);
		return;
	}
	follow_least(&request->least, heap->process);
	if (extmem_ask_is_answered(heap))
		take_answer(heap, now);
	else
		request->stalled = now > request->deadline;
}

/* A process cannot promise the same memory through each of its heaps. */
static u64 reported_promise(const struct extmem_heap *heap, u64 now)
{
	const struct extmem_process *process = heap->process;
	u64 bytes = extmem_share_promise(&heap->report, process->rss / process->nr_heaps,
					 extmem_heap_idle(heap, now));

	return bytes < EXTMEM_MIN_GRANT ? 0 : bytes;
}

/*
 * With no room left, what a heap last found alive counts too, and so does what it has
 * freed, whose pages may hold garbage by now. What it has charged since never does,
 * because that meets its ceiling.
 */
static u64 guessed_promise(const struct extmem_heap *heap, u64 room)
{
	const struct extmem_process *process = heap->process;
	u64 bytes = process->unreported;

	if (!room)
		bytes = min(process->uncharged + heap->report.floor, process->anon);
	return bytes < (room ? MIN_UNREPORTED : EXTMEM_MIN_GRANT) ? 0 : bytes / process->nr_heaps;
}

static bool sits_on_reported(const struct extmem_heap *heap, u64 room, u64 now)
{
	if (heap->answer.at && !heap->answer.total_moved)
		return false;
	return extmem_heap_idle(heap, now) ||
	       (room < EXTMEM_SHORT_ROOM && now - heap->changed_at >= QUIET_NS);
}

/*
 * To be asked again, a process must have grown by as much as is left. One that fills
 * 64 MiB with live data so collects with 32, 16, 8... left, and not at every sample.
 * Where room falls fast, what counts is how much would be left if we waited for one more.
 *
 * Growth that a heap charges does not count, since its ceiling stops that, and there
 * the library allows for reclaimable slab. Unreported memory dips during a trim,
 * which is why the starting point is the least uncharged memory.
 */
static bool grew_since_answer(const struct extmem_heap *heap, u64 room, u64 fall_rate)
{
	u64 left = max(extmem_policy_minus(room, fall_rate / MSEC_PER_SEC * LEAD_MS), room / 4);
	const struct extmem_process *process = heap->process;
	const struct extmem_answer *answer = &heap->answer;

	if (!room && !answer->total_moved && process->anon >= answer->least.anon + EXTMEM_MIN_GRANT)
		return true;
	return process->unreported >= answer->least.uncharged + max(left, EXTMEM_MIN_GRANT);
}

/*
 * Room can read 0 for ever with nobody in danger, as beside reclaimable slab. A healthy
 * process there takes back after each answer the pages that it has just trimmed. So the
 * longer there has been no room, the longer it rests, unless it grows larger than ever.
 */
static bool is_resting(const struct extmem_heap *heap, const struct extmem_group *domain, u64 now)
{
	u64 roomless_ns = domain->measured_at - domain->had_room_at;

	return heap->process->anon < heap->answer.peak + EXTMEM_MIN_GRANT &&
	       now - heap->answer.at < roomless_ns / REST_DIVISOR;
}

/* Under a soft limit, a process is asked no more often than a heap meets its ceiling. */
static u64 room_of(const struct extmem_group *domain)
{
	return max(domain->room.room, 2 * domain->room.soft);
}

/* Of a heap with no open request. It is 0 bytes if the heap is not to be asked. */
static struct promise promise_of(const struct extmem_heap *heap, const struct extmem_group *domain,
				 u64 now)
{
	u64 reported = reported_promise(heap, now), room = room_of(domain);
	struct promise promise = { .first = !heap->answer.at };

	if (extmem_heap_observes(heap))
		return promise;
	promise.reported = reported && sits_on_reported(heap, room, now);
	if (promise.reported)
		promise.bytes = reported;
	else if (promise.first || (grew_since_answer(heap, room, domain->fall_rate) &&
				   !is_resting(heap, domain, now)))
		promise.bytes = guessed_promise(heap, room);
	return promise;
}

/*
 * What an open request should bring. Nobody waits for a heap that has missed its deadline,
 * or for one that has answered before, since two could take turns for ever.
 */
static u64 expected_from(const struct extmem_heap *heap, u64 room, u64 now)
{
	if (heap->request.stalled || heap->answer.at)
		return 0;
	return reported_promise(heap, now) ?: guessed_promise(heap, room);
}

static bool is_better(struct promise a, struct promise b)
{
	if (!a.bytes || !b.bytes)
		return a.bytes;
	if (a.first != b.first)
		return a.first;
	return a.reported == b.reported ? a.bytes > b.bytes : a.reported;
}

/* The most promising heap that is still to be asked; and what those already asked should bring. */
static struct extmem_heap *best_heap(struct extmem_group *domain, u64 now, u64 *expected)
{
	struct extmem_heap *heap, *best = NULL;
	struct promise promise, most = {};
	u64 room = room_of(domain);

	*expected = 0;
	for (heap = extmem_heap_first(domain); heap; heap = extmem_heap_next(heap, domain)) {
		if (heap->request.deadline) {
			*expected += expected_from(heap, room, now);
			continue;
		}
		promise = promise_of(heap, domain, now);
		if (is_better(promise, most)) {
			most = promise;
			best = heap;
		}
	}
	return best;
}

static void ask_best_heaps(struct extmem_group *domain, u64 wanted, u64 now)
{
	u64 room = room_of(domain), expected;
	int asks;

	for (asks = 0; asks < MAX_ASKS; asks++) {
		struct extmem_heap *heap = best_heap(domain, now, &expected);

		/* With no room left, nobody's word is taken for what it will give back. */
		if (!heap || (room && room + expected >= 2 * wanted))
			return;
		extmem_ask(heap, room ? EXTMEM_ASK_MODERATE : EXTMEM_ASK_CRITICAL);
		cond_resched();
	}
}

void extmem_ask_if_short(struct extmem_group *domain, u64 now)
{
	u64 wanted = extmem_policy_wanted_room(domain->room.limit, domain->fall_rate);
	struct extmem_heap *heap;

	wanted += domain->node.margin;
	if (domain->room.room >= wanted)
		return;
	ask_best_heaps(domain, wanted, now);
	/* These do not count against MAX_ASKS, so heaps that never answer take nobody's turn. */
	for (heap = extmem_heap_first(domain); heap; heap = extmem_heap_next(heap, domain)) {
		repeat_if_due(heap, now);
		cond_resched();
	}
}
