// SPDX-License-Identifier: GPL-2.0-only
/* Which cgroups get a net; and during an episode, whom it waits for and for how long. */
#include <linux/memcontrol.h>

#include "ask.h"
#include "episode.h"
#include "heap.h"
#include "hold.h"

/* With 2 MiB, a collector ran out before it had freed anything. */
#define BALLAST_PAGES	((unsigned long)SZ_8M >> PAGE_SHIFT)
/* More than this many would share the ballast and the CPUs, and none would end in time. */
#define AT_ONCE		4
#define BEGIN_NS	(NSEC_PER_SEC / 2)
/* A runtime may go on freeing in the background after it has answered. */
#define FREEING_NS	(150 * NSEC_PER_MSEC)

/* A cgroup can fill between two measurements, so it gets its ballast well before that. */
static unsigned long wanted_ballast(const struct extmem_group *group)
{
	const struct extmem_room *room = &group->room;
	unsigned long limit = READ_ONCE(group->memcg->memory.max);
	unsigned long used = (room->usage - room->cache) >> PAGE_SHIFT;

	if (!extmem_hold_is_on() || !group->has_collector || limit >= totalram_pages() ||
	    limit < BALLAST_PAGES || extmem_host.room.room < EXTMEM_SHORT_ROOM ||
	    extmem_room_swap_left(group->memcg) >= BALLAST_PAGES)
		return 0;
	/* It must not be what keeps a cgroup throttled. */
	if (room->limit >> PAGE_SHIFT < min(limit, used))
		return 0;
	/* Usage includes the ballast, which keeps it from coming and going at the threshold. */
	return used >= limit / 4 ? min(BALLAST_PAGES, limit / 8) : 0;
}

/* After each measurement of a cgroup. */
void extmem_episode_prepare(struct extmem_group *group, u64 now)
{
	group->ballast_pages = extmem_user_allow_ballast(group->maker, group->ballast_pages,
							 wanted_ballast(group));
	if (group->ballast_pages && !group->net)
		group->net = extmem_net_create(group->memcg, group->id);
	if (group->net)
		extmem_net_keep(group->net, group->ballast_pages, now);
}

static pid_t collector_of(const struct extmem_heap *heap)
{
	/* Pairs with the release by which a heap clears it, once its answer is in the page. */
	return smp_load_acquire(&heap->page->collector);
}

/* A process whose code has been evicted is slow to reach a safe point, and to collect. */
static bool is_awaited(struct extmem_heap *heap, struct extmem_net *net, u64 now)
{
	struct extmem_request *request = &heap->request;
	u64 deadline;

	if (!request->urged_at || request->hopeless)
		return false;
	deadline = max(request->urged_at, extmem_net_thrashed_at(net, heap->process->pid));
	deadline += BEGIN_NS;
	if (collector_of(heap))
		deadline = max(deadline, extmem_net_began_at(net) + EXTMEM_EPISODE_NS);
	request->hopeless = now >= deadline || !extmem_heap_alive(heap);
	return !request->hopeless;
}

/* The process may hold garbage anywhere, whatever its heaps report. */
static struct extmem_heap *largest_unasked(struct extmem_group *domain, u64 began_at)
{
	struct extmem_heap *heap, *largest = NULL;
	u64 most = EXTMEM_MIN_GRANT - 1;

	for (heap = extmem_heap_first(domain); heap; heap = extmem_heap_next(heap, domain)) {
		const struct extmem_process *process = heap->process;
		u64 bytes = min(heap->report.total, process->anon) +
			    process->uncharged / process->nr_heaps;

		if (bytes > most && !heap->request.urged_at && heap->answer.at < began_at &&
		    !extmem_heap_observes(heap) && extmem_heap_alive(heap)) {
			most = bytes;
			largest = heap;
		}
	}
	return largest;
}

/* Returns the number of heaps that are worth waiting for. */
static unsigned int urge_heaps(struct extmem_group *domain, u64 began_at, u64 now)
{
	unsigned int awaited = 0;
	struct extmem_heap *heap;

	for (heap = extmem_heap_first(domain); heap; heap = extmem_heap_next(heap, domain))
		awaited += is_awaited(heap, domain->net, now);
	if (now >= began_at + EXTMEM_EPISODE_NS)
		return awaited;
	for (; awaited < AT_ONCE && (heap = largest_unasked(domain, began_at)); awaited++) {
		extmem_ask_urgently(heap);
		heap->request.urged_at = now;
	}
	return awaited;
}

/* A process has one entry, for the first of its heaps that collects. */
static void add_party(struct extmem_party *parties, unsigned int *count,
		      const struct extmem_heap *heap)
{
	struct extmem_party *party = parties;

	while (party < parties + *count && party->tgid != heap->process->pid)
		party++;
	if (party == parties + EXTMEM_MAX_PARTIES)
		return;
	if (party == parties + *count)
		parties[(*count)++] = (struct extmem_party){ .tgid = heap->process->pid };
	party->collector = party->collector ?: collector_of(heap);
}

/* Those that are awaited, and then as many as fit of those that collect unasked. */
static void name_parties(struct extmem_group *domain)
{
	struct extmem_party parties[EXTMEM_MAX_PARTIES];
	struct extmem_heap *heap;
	unsigned int count = 0;

	for (heap = extmem_heap_first(domain); heap; heap = extmem_heap_next(heap, domain))
		if (heap->request.urged_at && !heap->request.hopeless)
			add_party(parties, &count, heap);
	for (heap = extmem_heap_first(domain); heap; heap = extmem_heap_next(heap, domain))
		if (collector_of(heap) && !heap->request.hopeless)
			add_party(parties, &count, heap);
	extmem_net_set_parties(domain->net, parties, count);
}

/* The room may come from a collection that has ended since the sample, so this reads the page. */
static bool has_collected_since(const struct extmem_heap *heap, u64 began_at)
{
	return collector_of(heap) || extmem_ask_is_answered(heap) ||
	       READ_ONCE(heap->page->stats.collections) != heap->collections ||
	       heap->answer.at >= began_at || heap->process->collected_at >= began_at;
}

static bool has_collected(struct extmem_group *domain, u64 began_at)
{
	struct extmem_heap *heap;

	for (heap = extmem_heap_first(domain); heap; heap = extmem_heap_next(heap, domain))
		if (extmem_heap_alive(heap) && has_collected_since(heap, began_at))
			return true;
	return false;
}

static bool awaits_collector(struct extmem_group *domain, u64 now)
{
	struct extmem_heap *heap;

	for (heap = extmem_heap_first(domain); heap; heap = extmem_heap_next(heap, domain))
		if (collector_of(heap) && is_awaited(heap, domain->net, now))
			return true;
	return false;
}

static bool may_be_freeing(struct extmem_group *domain, u64 now)
{
	struct extmem_heap *heap;

	for (heap = extmem_heap_first(domain); heap; heap = extmem_heap_next(heap, domain))
		if (heap->answer.at && now < heap->answer.at + FREEING_NS)
			return true;
	return false;
}

/* After a sample of a domain that is in an episode. One collection averts only one kill. */
void extmem_episode_judge(struct extmem_group *domain, u64 now)
{
	struct extmem_net *net = domain->net;
	u64 began_at = extmem_net_began_at(net);
	bool goes_on;

	if (extmem_net_has_room(net)) {
		extmem_net_let_go(net, has_collected(domain, began_at));
		goes_on = awaits_collector(domain, now);
	} else {
		goes_on = urge_heaps(domain, began_at, now) || may_be_freeing(domain, now);
	}
	if (goes_on && now < began_at + EXTMEM_MAX_EPISODE_NS)
		name_parties(domain);
	else
		extmem_net_end_episode(net, now);
}
