// SPDX-License-Identifier: GPL-2.0-only
/*
 * Measures each domain and hands out ceilings. It always runs in our own worker:
 * a caller could be throttled or frozen while it held the lock.
 */
#include <linux/jiffies.h>
#include <linux/ktime.h>
#include <linux/module.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "ask.h"
#include "heap.h"
#include "page.h"
#include "sampler.h"
#include "trace.h"

/* Pauses, in multiples of a sample's least cost: under 1% of a CPU, or 10% when clients ask. */
#define PERIODIC_PAUSE	200
#define DEMANDED_PAUSE	10

static unsigned int min_interval_ms = 10;
module_param(min_interval_ms, uint, 0644);
MODULE_PARM_DESC(min_interval_ms, "The shortest time between samples, when room is short");

static void sample(struct work_struct *work);

static struct workqueue_struct *queue;
static DECLARE_DELAYED_WORK(sample_work, sample);
static DECLARE_WAIT_QUEUE_HEAD(sampled);

/* Under extmem_lock. */
static struct extmem_sampler_stats sampler;
static u64 costs[4];
static u64 ended_at;
static u64 due_at;	/* 0 if no sample is queued */

/* The least of the last few, since being preempted is no cost. */
static u64 usual_cost(void)
{
	return min(min(costs[0], costs[1]), min(costs[2], costs[3]));
}

static void sample_by(u64 when)
{
	u64 now = ktime_get_ns();

	lockdep_assert_held(&extmem_lock);

	if (due_at && due_at <= when)
		return;
	due_at = when;
	mod_delayed_work(queue, &sample_work, when > now ? nsecs_to_jiffies(when - now) + 1 : 0);
}

static u64 interval_for(u64 room)
{
	u64 shortest = (u64)READ_ONCE(min_interval_ms) * NSEC_PER_MSEC;
	u64 interval = min_t(u64, extmem_policy_lasts_ns(room), NSEC_PER_SEC);

	return max3(interval, shortest, PERIODIC_PAUSE * usual_cost());
}

static void set_ceiling(struct extmem_heap *heap)
{
	u64 ceiling = extmem_share_ceiling(&heap->report, heap->node.grant);
	u64 old = heap->ceiling;

	heap->ceiling = ceiling;
	WRITE_ONCE(heap->page->room, extmem_process_domain(heap->process)->room.room);
	WRITE_ONCE(heap->page->ceiling, ceiling);
	if (!old || ceiling < old)
		extmem_page_poke(heap->page);
	if (ceiling != old)
		trace_extmem_ceiling(heap);
}

/* Gives a new heap its first ceiling, without a whole sample. */
void extmem_sampler_welcome(struct extmem_heap *heap)
{
	/* With no heap there were no samples, and all that we know of the host is old. */
	if (!due_at) {
		extmem_host.node.grant = 0;
		extmem_group_measure(&extmem_host);
	}

	extmem_share_admit(&heap->node);
	extmem_page_report(heap->page, &heap->report);
	heap->changed_at = ktime_get_ns();
	set_ceiling(heap);
	sample_by(heap->changed_at + interval_for(extmem_process_domain(heap->process)->room.room));
}

static void read_heaps(u64 now)
{
	struct extmem_heap *heap;
	unsigned long id;

	xa_for_each(&extmem_heaps, id, heap) {
		u64 total = heap->report.total;

		cond_resched();
		if (!extmem_heap_alive(heap)) {
			extmem_heap_remove(heap);
			continue;
		}
		extmem_page_report(heap->page, &heap->report);
		if (heap->report.total != total)
			heap->changed_at = now;
	}
}

static void subtract_reports(struct extmem_process *process)
{
	struct extmem_heap *heap;

	process->uncharged = process->anon;
	process->unreported = process->anon;
	extmem_process_for_each_heap(heap, process) {
		u64 held = extmem_share_held(&heap->report);

		process->uncharged = extmem_policy_minus(process->uncharged, heap->report.total);
		process->unreported = extmem_policy_minus(process->unreported, held);
	}
}

static void follow_processes(void)
{
	struct extmem_process *process;
	unsigned long id;

	xa_for_each(&extmem_processes, id, process) {
		extmem_process_follow(process);
		subtract_reports(process);
		process->node.max_want = extmem_share_max_want(process->rss);
		cond_resched();
	}
}

/* Returns the least room of any domain. */
static u64 measure_domains(u64 elapsed)
{
	u64 least = EXTMEM_UNLIMITED;
	struct extmem_group *group;
	unsigned long id;

	xa_for_each(&extmem_groups, id, group) {
		struct extmem_room old = group->room;
		u64 fall = 0;

		extmem_group_measure(group);
		cond_resched();
		if (!group->room.limit)
			continue;
		/* A lower limit takes room away, but nothing is filling it. */
		if (old.limit == group->room.limit && old.room > group->room.room)
			fall = old.room - group->room.room;
		group->fall_rate = extmem_policy_fall_rate(group->fall_rate, fall, elapsed);
		least = min(least, group->room.room);
		trace_extmem_sample(group);
	}
	return least;
}

static void share_room(u64 now)
{
	struct extmem_heap *heap;
	unsigned long id;

	xa_for_each(&extmem_heaps, id, heap) {
		/*
		 * Room was measured between the two readings of the total. With the lower
		 * one, neither growth nor a collection in between is granted twice.
		 */
		heap->report.total = min(heap->report.total, extmem_page_total(heap->page));
		extmem_share_claim(&heap->node, &heap->report, heap->process->rss,
				   extmem_heap_idle(heap, now) || extmem_heap_observes(heap));
	}
	extmem_share_out(&extmem_host.node);
	xa_for_each(&extmem_heaps, id, heap)
		set_ceiling(heap);
}

static void sample(struct work_struct *work)
{
	u64 start, room;

	mutex_lock(&extmem_lock);
	start = ktime_get_ns();
	read_heaps(start);
	follow_processes();
	room = measure_domains(start - ended_at);
	share_room(start);
	extmem_ask_where_short(start);

	ended_at = ktime_get_ns();
	costs[sampler.samples % ARRAY_SIZE(costs)] = ended_at - start;
	sampler.sample_ns += ended_at - start;
	WRITE_ONCE(sampler.samples, sampler.samples + 1);
	sampler.interval_ns = xa_empty(&extmem_heaps) ? 0 : interval_for(room);
	due_at = 0;
	if (sampler.interval_ns)
		sample_by(ended_at + sampler.interval_ns);
	mutex_unlock(&extmem_lock);
	wake_up_all(&sampled);
}

/* Waits for a new sample if one may be taken now, or with @wait as soon as one may. */
int extmem_sampler_refresh(bool wait)
{
	u64 seen, earliest;
	long left;

	mutex_lock(&extmem_lock);
	seen = sampler.samples;
	earliest = ended_at + max_t(u64, DEMANDED_PAUSE * usual_cost(), NSEC_PER_MSEC);
	wait |= ktime_get_ns() >= earliest;
	sample_by(earliest);
	mutex_unlock(&extmem_lock);
	if (!wait)
		return 0;

	/* Bounded, because the caller holds generic netlink's lock for reading. */
	left = wait_event_killable_timeout(sampled, READ_ONCE(sampler.samples) != seen, HZ);
	if (left < 0)
		return -EINTR;
	return left ? 0 : -ETIMEDOUT;
}

void extmem_sampler_stats(struct extmem_sampler_stats *stats)
{
	mutex_lock(&extmem_lock);
	*stats = sampler;
	mutex_unlock(&extmem_lock);
}

int extmem_sampler_init(void)
{
	/* It has most to do when the CPUs are full of the processes that it restrains. */
	queue = alloc_workqueue("extmem", WQ_HIGHPRI | WQ_UNBOUND | WQ_MEM_RECLAIM, 1);
	return queue ? 0 : -ENOMEM;
}

void extmem_sampler_exit(void)
{
	cancel_delayed_work_sync(&sample_work);
	destroy_workqueue(queue);
}
