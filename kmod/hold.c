// SPDX-License-Identifier: GPL-2.0-only
/*
 * Our part in reclaim: holding back those who charge a full cgroup, and giving ballast
 * back before anybody is killed. All of it runs in whichever task is reclaiming, under
 * locks that we know nothing of. So it allocates nothing, and never takes extmem_lock.
 */
#include <linux/ktime.h>
#include <linux/memcontrol.h>
#include <linux/module.h>
#include <linux/oom.h>
#include <linux/sched/signal.h>
#include <linux/swap.h>
#include <linux/tracepoint.h>
#include <trace/events/vmscan.h>

#include "anchor.h"
#include "compat.h"
#include "hold.h"
#include "net.h"
#include "room.h"

/* With less room than this, a cgroup is full. */
#define FULL_PAGES	((long)SZ_1M >> PAGE_SHIFT)
/* The largest charge for which the kernel kills. */
#define CHARGE_PAGES	((long)BIT(PAGE_ALLOC_COSTLY_ORDER))
/* What a task that is held may charge between waits: it may own a lock that a collector needs. */
#define TRICKLE_PAGES	2L
/* What is given at a time to a task that is not held. */
#define BATCH_PAGES	128L

/*
 * Another CPU's failing charge of a huge page shows as an overdraft for a moment, so one pass
 * pays no more than this. A real overdraft still gets all the ballast in reclaim's 16 tries.
 */
#define MAX_PAYMENT	(BATCH_PAGES + CHARGE_PAGES)

#define WAIT_MS		100U
/*
 * Each time that a task comes back, its reclaim evicts more of the collectors' code. So in a
 * crowd it waits this long for each task that is held.
 */
#define CROWD_WAIT_MS	25U
#define PARTY_WAIT_MS	10U
#define NAP_MS		10U
/* A task that has been through reclaim this often is not on its way to user space. */
#define STAYING_PASSES	4U

static bool hold = true;
module_param(hold, bool, 0644);
MODULE_PARM_DESC(hold, "Hold back the tasks of a full cgroup while a collection can save them");

static void (*announce_episode)(void);
static struct tracepoint *reclaim_end;
static void *probe;
static bool running;

bool extmem_hold_is_on(void)
{
	return READ_ONCE(hold) && READ_ONCE(running) && extmem_net_works();
}

/* The rest never return to user space, or are let past any limit so that they can die. */
static bool can_be_held(void)
{
	return current->mm && !(current->flags & (PF_KTHREAD | PF_IO_WORKER | PF_EXITING)) &&
	       !fatal_signal_pending(current);
}

/* The cgroup that is stopping the current task's charges, if any. Under the RCU lock. */
static struct mem_cgroup *full_cgroup(long *room)
{
	struct mem_cgroup *memcg = extmem_room_fullest(mem_cgroup_from_task(current), room);

	return *room < FULL_PAGES ? memcg : NULL;
}

/* The episode has a deadline even if the worker that should end it does not get to run. */
static bool is_holding(const struct extmem_net *net, u64 now)
{
	u64 began_at = extmem_net_began_at(net);

	return began_at && now < began_at + EXTMEM_MAX_EPISODE_NS + WAIT_MS * NSEC_PER_MSEC;
}

/* A party's threads go freely to a safe point, unless they take what the collectors need. */
static bool goes_freely(const struct extmem_net *net, const struct extmem_party *party)
{
	unsigned long wanted = READ_ONCE(net->ballast.nr_wanted);

	return party->collector == task_pid_vnr(current) || party->nr_taken < wanted / 8 ||
	       READ_ONCE(net->ballast.nr_pages) > wanted / 2;
}

/* A task that is back although there is room for a trickle has a larger charge. */
static long pages_owed(long room, bool is_held)
{
	if (!is_held)
		return max(BATCH_PAGES - room, 0L);
	if (room >= CHARGE_PAGES)
		return 0;
	return (room < TRICKLE_PAGES ? TRICKLE_PAGES : CHARGE_PAGES) - room;
}

/* Returns how many pages the task is owed, beyond those that the net has given it. */
static long hold_current(struct extmem_net *net, long room, bool reclaimed, u64 now)
{
	struct extmem_party *party = extmem_net_party(net, task_tgid(current));
	bool is_held = !party || !goes_freely(net, party);
	long owed = is_held && reclaimed && room > 0 ? 0 : pages_owed(room, is_held);
	unsigned int wait_ms = max(WAIT_MS, CROWD_WAIT_MS * READ_ONCE(net->tickets.nr_issued));

	if (READ_ONCE(net->ballast.nr_pages))
		owed = min(owed, MAX_PAYMENT);
	if (party) {
		party->nr_taken += owed;
		if (reclaimed)
			party->thrashed_at = now;
		/* It is not waiting for anybody's lock, and others would only take its pages. */
		extmem_tickets_defer(&net->tickets, 2 * WAIT_MS);
	}
	if (is_held && extmem_ticket_issue(&net->tickets, party ? PARTY_WAIT_MS : wait_ms, !party))
		extmem_net_call_keeper(net);
	return owed - extmem_ballast_drop(&net->ballast, owed);
}

static long catch_current(struct extmem_net *net, long room, bool reclaimed, long owed)
{
	bool begins;
	u64 now;

	begins = READ_ONCE(net->state) == EXTMEM_NET_READY &&
		 extmem_room_is_exhausted(net->memcg, reclaimed);
	if (!begins && !extmem_net_began_at(net))
		return owed;

	spin_lock(&net->lock);
	now = ktime_get_ns();
	if (begins && net->state == EXTMEM_NET_READY) {
		extmem_net_begin_episode(net, now);
		announce_episode();
	}
	if (is_holding(net, now)) {
		extmem_net_note_full(net, now);
		owed = hold_current(net, room, reclaimed, now);
	}
	spin_unlock(&net->lock);
	return owed;
}

/*
 * After each pass of a cgroup's reclaim, and just before the charge looks at the room
 * again. A charge that then fits is tried again, and comes no closer to an OOM kill.
 */
static void after_reclaim(bool reclaimed)
{
	struct mem_cgroup *memcg;
	struct extmem_net *net;
	long room, owed;

	rcu_read_lock();
	memcg = full_cgroup(&room);
	if (memcg) {
		net = extmem_net_find(memcg);
		owed = reclaimed || room >= CHARGE_PAGES ? 0 : pages_owed(room, false);
		if (net && extmem_hold_is_on() && can_be_held())
			owed = catch_current(net, room, reclaimed, owed);
		if (owed)
			extmem_ballast_drop_under(memcg, owed);
	}
	rcu_read_unlock();
}

static void probe_pages(void *data, unsigned long nr_reclaimed)
{
	after_reclaim(nr_reclaimed);
}

static void probe_pages_and_cgroup(void *data, unsigned long nr_reclaimed, struct mem_cgroup *memcg)
{
	after_reclaim(nr_reclaimed);
}

/* A tracepoint is no stable interface, so the compiler chooses the probe that fits it. */
static void *matching_probe(void)
{
	if (__same_type(&trace_mm_vmscan_memcg_reclaim_end, void (*)(unsigned long)))
		return probe_pages;
	if (__same_type(&trace_mm_vmscan_memcg_reclaim_end,
			void (*)(unsigned long, struct mem_cgroup *)))
		return probe_pages_and_cgroup;
	return NULL;
}

static bool is_in_episode(const struct mem_cgroup *memcg)
{
	bool holding;
	long room;

	rcu_read_lock();
	holding = memcg && full_cgroup(&room) == memcg &&
		  is_holding(extmem_net_find(memcg), ktime_get_ns());
	rcu_read_unlock();
	return holding;
}

/*
 * For a task that stays in the kernel to fill its address space, as under MAP_POPULATE. It
 * may hold its mmap_lock. Any other could hold a lock that tasks outside the cgroup need.
 */
static void nap(const struct shrink_control *sc)
{
	int wait_ms;

	if (!EXTMEM_SHRINKERS_MAY_WAIT || !(sc->gfp_mask & __GFP_FS) ||
	    (sc->gfp_mask & __GFP_NORETRY) || !is_in_episode(sc->memcg))
		return;
	wait_ms = extmem_ticket_take_wait(STAYING_PASSES);
	for (; wait_ms > 0 && can_be_held() && is_in_episode(sc->memcg); wait_ms -= NAP_MS)
		schedule_timeout_killable(msecs_to_jiffies(NAP_MS));
}

/*
 * Reclaim is about to fail. If it is the task's own cgroup that is full, the probe comes next.
 * If it is another, a limit has been lowered or somebody outside is charging, and ballast is
 * memory like any other. So it is to kswapd. A task that finds room has merely come late.
 */
static unsigned long last_priority(struct shrinker *shrinker, struct shrink_control *sc)
{
	long own_room, room;
	bool is_foreign;

	rcu_read_lock();
	is_foreign = extmem_room_fullest(sc->memcg, &room) != full_cgroup(&own_room);
	rcu_read_unlock();

	if ((is_foreign && room < CHARGE_PAGES) || current_is_kswapd())
		return extmem_ballast_drop_under(sc->memcg, BATCH_PAGES - min(room, 0L));
	nap(sc);
	return 0;
}

/* The host's OOM killer waits if this frees anything. Reclaim may have passed our cgroups by. */
static int before_oom_kill(struct notifier_block *block, unsigned long unused, void *freed)
{
	*(unsigned long *)freed += extmem_ballast_drop_under(NULL, SZ_8M >> PAGE_SHIFT);
	return NOTIFY_OK;
}

static struct notifier_block oom_notifier = { .notifier_call = before_oom_kill };

static void find_reclaim_end(struct tracepoint *tracepoint, void *unused)
{
	if (!strcmp(tracepoint->name, "mm_vmscan_memcg_reclaim_end"))
		reclaim_end = tracepoint;
}

/* Returns why it cannot, or NULL. */
static const char *attach_probe(void)
{
	if (!EXTMEM_CAN_HOLD)
		return "that needs tracepoints and RCU Tasks, and no PREEMPT_RT";
	for_each_kernel_tracepoint(find_reclaim_end, NULL);
	if (!reclaim_end || !matching_probe())
		return "the tracepoint mm_vmscan_memcg_reclaim_end is missing or has changed";
	if (tracepoint_probe_register(reclaim_end, matching_probe(), NULL))
		return "the tracepoint mm_vmscan_memcg_reclaim_end refused a probe";
	probe = matching_probe();
	WRITE_ONCE(running, true);
	return NULL;
}

/* @episode_began is called in atomic context. */
int extmem_hold_init(void (*episode_began)(void))
{
	const char *obstacle;
	int err;

	announce_episode = episode_began;
	err = extmem_anchor_init(last_priority);
	if (err)
		return err;
	err = extmem_net_init();
	if (err) {
		extmem_anchor_exit();
		return err;
	}
	register_oom_notifier(&oom_notifier);
	obstacle = attach_probe();
	if (obstacle)
		pr_notice("cannot hold allocators: %s\n", obstacle);
	return 0;
}

/* After this no episode begins. The probe stays, to give ballast back. */
void extmem_hold_stop(void)
{
	WRITE_ONCE(running, false);
	synchronize_rcu();
}

/* Every net has been destroyed. */
void extmem_hold_exit(void)
{
	if (EXTMEM_CAN_HOLD && probe) {
		tracepoint_probe_unregister(reclaim_end, probe, NULL);
		tracepoint_synchronize_unregister();
	}
	unregister_oom_notifier(&oom_notifier);
	extmem_net_exit();
	extmem_anchor_exit();
}
