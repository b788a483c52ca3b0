// SPDX-License-Identifier: GPL-2.0-only
/*
 * When each domain is looked at. Each has a schedule of its own, so what one tenant
 * registers does not change how soon another's limit is seen to come near.
 *
 * Measuring a domain's room costs little, and is done as often as the room demands.
 * A sample costs in proportion to the heaps, and is rationed unless something happens.
 */
#include <linux/jiffies.h>
#include <linux/ktime.h>
#include <linux/module.h>
#include <linux/workqueue.h>

#include "call.h"
#include "episode.h"
#include "heap.h"
#include "sample.h"
#include "sampler.h"

/* Pauses, in multiples of the cost: under 1% of a CPU, or 10% while the room is going. */
#define ROUTINE_PAUSE	300
#define LEAST_PAUSE	10
/* Room that is going has to be seen this many times, or a request comes too late. */
#define LOOKS		8

static unsigned int min_interval_ms = 10;
module_param(min_interval_ms, uint, 0644);
MODULE_PARM_DESC(min_interval_ms, "The shortest time between samples, when room is short");

static void run_schedules(struct work_struct *work);
static void find_episodes(struct work_struct *work);

static struct workqueue_struct *queue;
static DECLARE_DELAYED_WORK(schedules_work, run_schedules);
static DECLARE_WORK(episodes_work, find_episodes);

/* Under extmem_lock. */
static u64 nr_samples, spent_ns;
static bool stopped;

static void arm_work(void)
{
	struct timerqueue_node *first = timerqueue_getnext(&extmem_schedules);
	s64 delay = first ? first->expires - ktime_get_ns() : 0;

	/* The timer wheel rounds up by itself, so the work comes within a tick either way. */
	if (first && !stopped)
		mod_delayed_work(queue, &schedules_work,
				 delay > 0 ? max(nsecs_to_jiffies(delay), 1UL) : 0);
}

static void visit_by(struct extmem_group *domain, u64 when)
{
	struct timerqueue_node *timer = &domain->schedule.timer;

	lockdep_assert_held(&extmem_lock);

	when = max(when, domain->schedule.earliest_at);
	if (timerqueue_node_queued(timer)) {
		if (timer->expires <= when)
			return;
		timerqueue_del(&extmem_schedules, timer);
	}
	timer->expires = when;
	if (timerqueue_add(&extmem_schedules, timer))
		arm_work();
}

static void sample_soon(struct extmem_group *domain)
{
	domain->schedule.sample_at = 0;
	visit_by(domain, 0);
}

/* After a measurement, which may have found a limit that has come or gone. */
static void plan_visit(struct extmem_group *group, u64 now)
{
	u64 shortest = (u64)READ_ONCE(min_interval_ms) * NSEC_PER_MSEC;
	u64 room = extmem_policy_minus(group->room.room, group->node.margin);
	u64 lasts = extmem_policy_lasts_ns(room);

	if (group->memcg && !uid_valid(group->uid))
		extmem_episode_prepare(group, now);
	if (!group->room.limit || xa_empty(&extmem_heaps))
		return;
	if (group->fastest_rate > NSEC_PER_SEC)
		lasts = room / (group->fastest_rate / MSEC_PER_SEC) * NSEC_PER_MSEC;
	group->schedule.interval = max_t(u64, min_t(u64, lasts / LOOKS, NSEC_PER_SEC), shortest);
	if (extmem_net_began_at(group->net))
		sample_soon(group);
	else
		visit_by(group, now + group->schedule.interval);
}

static u64 usual_cost(struct extmem_cost *cost, u64 latest)
{
	if (!cost->count)
		memset64(cost->ns, latest, ARRAY_SIZE(cost->ns));
	cost->ns[cost->count++ % ARRAY_SIZE(cost->ns)] = latest;
	return min(min(cost->ns[0], cost->ns[1]), min(cost->ns[2], cost->ns[3]));
}

/* The domains that one user has alone take turns, or many cgroups would multiply the ration. */
static void pause_after(struct extmem_group *domain, u64 cost, u64 now)
{
	struct extmem_heap *heap = domain->memcg ? extmem_heap_first(domain) : NULL;
	struct extmem_user *user = heap && domain->has_one_user ? heap->process->user : NULL;
	u64 until = now + LEAST_PAUSE * cost;

	if (user && !uid_eq(user->uid, GLOBAL_ROOT_UID)) {
		user->sampled_until = max(user->sampled_until, now) + LEAST_PAUSE * cost;
		until = user->sampled_until;
	}
	domain->schedule.earliest_at = max(until, now + NSEC_PER_MSEC);
}

static void sample_domain(struct extmem_group *domain)
{
	struct extmem_schedule *schedule = &domain->schedule;
	u64 start = ktime_get_ns(), now, cost;
	struct extmem_group *group;

	extmem_sample(domain, start);
	/* An episode that began during this sample waits for the next. */
	if (extmem_net_began_at(domain->net) && extmem_net_began_at(domain->net) <= start)
		extmem_episode_judge(domain, start);

	now = ktime_get_ns();
	nr_samples++;
	spent_ns += now - start;
	cost = usual_cost(&schedule->sampling, now - start);
	schedule->sampled = domain->room;
	schedule->sampled_at = start;
	schedule->sample_at = now + ROUTINE_PAUSE * cost;
	pause_after(domain, cost, now);
	for (group = domain; group; group = extmem_group_next(group, domain))
		plan_visit(group, now);
}

/* Whether a quarter of the room has come or gone since the last sample, or the limit changed. */
static bool has_changed(const struct extmem_group *domain)
{
	const struct extmem_room *then = &domain->schedule.sampled, *room = &domain->room;
	s64 change = (room->usage - room->cache) - (then->usage - then->cache);

	return room->limit != then->limit || abs(change) >= max(then->room / 4, EXTMEM_MIN_GRANT);
}

static void visit(struct extmem_group *domain)
{
	u64 start = ktime_get_ns(), now;

	if (start < domain->schedule.earliest_at) {
		visit_by(domain, 0);
		return;
	}
	if (start < domain->schedule.sample_at)
		extmem_group_measure(domain);
	if (start >= domain->schedule.sample_at || has_changed(domain)) {
		sample_domain(domain);
		return;
	}
	now = ktime_get_ns();
	spent_ns += now - start;
	pause_after(domain, usual_cost(&domain->schedule.measuring, now - start), now);
	plan_visit(domain, now);
}

/* One domain at a time, so that others who want the lock or this worker get their turn. */
static void run_schedules(struct work_struct *work)
{
	struct timerqueue_node *first;

	mutex_lock(&extmem_lock);
	first = timerqueue_getnext(&extmem_schedules);
	if (first && first->expires <= ktime_get_ns() + TICK_NSEC) {
		timerqueue_del(&extmem_schedules, first);
		visit(container_of(first, struct extmem_group, schedule.timer));
	}
	arm_work();
	mutex_unlock(&extmem_lock);
}

static void find_episodes(struct work_struct *work)
{
	struct extmem_net *net;

	mutex_lock(&extmem_lock);
	list_for_each_entry(net, &extmem_nets, link)
		if (extmem_net_began_at(net))
			sample_soon(xa_load(&extmem_groups, net->domain));
	mutex_unlock(&extmem_lock);
}

/* An episode has begun. This is called from inside reclaim. */
void extmem_sampler_tend_episodes(void)
{
	queue_work(queue, &episodes_work);
}

/* Takes note of the limits above @heap, which may be new to us. */
static void watch_limits(struct extmem_heap *heap, u64 now)
{
	struct extmem_group *group = extmem_group_above(&heap->process->node);

	while ((group = extmem_group_above(&group->node))) {
		bool changed = group->memcg && extmem_room_limit(group->memcg) != group->room.limit;

		if (changed)
			extmem_group_measure(group);
		if (changed || !timerqueue_node_queued(&group->schedule.timer))
			plan_visit(group, now);
	}
}

void extmem_sampler_welcome(struct extmem_heap *heap)
{
	u64 now = ktime_get_ns();

	/* With no heap there were no samples, and all that we know of the host is old. */
	if (!timerqueue_node_queued(&extmem_host.schedule.timer)) {
		extmem_host.node.grant = 0;
		extmem_host.node.margin = 0;
		extmem_host.node.promised = 0;
		extmem_group_measure(&extmem_host);
	}
	extmem_sample_newcomer(heap, now);
	watch_limits(heap, now);
}

/*
 * Samples the tightest domain of @heap, unless a sample has begun @since then. Returns 0,
 * or the nanoseconds until one may be taken. The heap may be gone afterwards.
 */
long extmem_sampler_demand(struct extmem_heap *heap, u64 since)
{
	u64 now = ktime_get_ns();
	struct extmem_group *domain;

	extmem_process_follow(heap->process);
	watch_limits(heap, now);
	domain = extmem_process_domain(heap->process);
	if (domain->schedule.sampled_at >= since)
		return 0;
	if (now < domain->schedule.earliest_at) {
		sample_soon(domain);
		return domain->schedule.earliest_at - now;
	}
	sample_domain(domain);
	return 0;
}

/* A promise beyond the heap's own grant has to come out of the others' ceilings. */
bool extmem_sampler_reserve(struct extmem_heap *heap, u64 bytes)
{
	u64 now = ktime_get_ns();

	extmem_process_follow(heap->process);
	watch_limits(heap, now);
	if (!extmem_sample_reserve(heap, bytes, now))
		return false;
	if (bytes > heap->node.grant)
		sample_soon(extmem_process_domain(heap->process));
	return true;
}

static long read_stats(void *arg)
{
	struct extmem_sampler_stats *stats = arg;
	struct extmem_group *group;
	u64 interval = U64_MAX;

	for (group = &extmem_host; group; group = extmem_group_next(group, &extmem_host))
		if (timerqueue_node_queued(&group->schedule.timer))
			interval = min(interval, group->schedule.interval);
	*stats = (struct extmem_sampler_stats){
		.samples = nr_samples,
		.sample_ns = spent_ns,
		.interval_ns = xa_empty(&extmem_heaps) ? 0 : interval,
		.holds = extmem_hold_totals,
	};
	return 0;
}

void extmem_sampler_stats(struct extmem_sampler_stats *stats)
{
	extmem_call(EXTMEM_LANE_READ, read_stats, stats);
}

int extmem_sampler_init(void)
{
	/* It has most to do when the CPUs are full of the processes that it restrains. */
	queue = alloc_ordered_workqueue("extmem", WQ_HIGHPRI | WQ_MEM_RECLAIM);
	return queue ? 0 : -ENOMEM;
}

/* No command runs any more, and no episode begins. */
void extmem_sampler_exit(void)
{
	mutex_lock(&extmem_lock);
	stopped = true;
	mutex_unlock(&extmem_lock);
	cancel_delayed_work_sync(&schedules_work);
	destroy_workqueue(queue);
}
