// SPDX-License-Identifier: GPL-2.0-only
/*
 * The state of holding for one cgroup. hold.c begins an episode, from inside reclaim,
 * and episode.c decides whom it waits for and when it ends.
 */
#include <linux/hashtable.h>
#include <linux/ktime.h>
#include <linux/memcontrol.h>
#include <linux/slab.h>

#include "anchor.h"
#include "net.h"
#include "room.h"
#include "trace.h"

/* Ballast is taken, and an episode ends, only if this much is left after that. */
#define SPARE_PAGES	((long)SZ_4M >> PAGE_SHIFT)
/* Some garbage takes two collections. */
#define MAX_FAILURES	2
/* The time held is repaid by this many times as long, with one episode of credit. */
#define REPAYMENT	9
#define KEEPER_PAUSE_NS	(50 * NSEC_PER_MSEC)

LIST_HEAD(extmem_nets);
struct extmem_hold_stats extmem_hold_totals;

static DEFINE_HASHTABLE(by_memcg, 8);
static struct workqueue_struct *keepers;
static bool uncharged;

/* Of nets that have gone, or a cgroup could clear its debt by registering anew. */
static struct old_debt {
	u64 cgroup;
	struct extmem_debt debt;
} debts[256];

static struct old_debt *debt_slot(const struct extmem_net *net, u64 *cgroup)
{
	*cgroup = cgroup_id(net->memcg->css.cgroup);
	return &debts[hash_64(*cgroup, ilog2(ARRAY_SIZE(debts)))];
}

/* False once it has turned out that ballast is not charged to its cgroup. */
bool extmem_net_works(void)
{
	return !READ_ONCE(uncharged);
}

struct extmem_net *extmem_net_find(const struct mem_cgroup *memcg)
{
	struct extmem_net *net;

	hash_for_each_possible_rcu(by_memcg, net, hash, (unsigned long)memcg)
		if (net->memcg == memcg)
			return net;
	return NULL;
}

static long pages_needed(struct extmem_net *net)
{
	return READ_ONCE(net->ballast.nr_wanted) - READ_ONCE(net->ballast.nr_pages) + SPARE_PAGES;
}

bool extmem_net_has_room(struct extmem_net *net)
{
	return extmem_room_covers(net->memcg, pages_needed(net));
}

static void fill(struct extmem_net *net, gfp_t gfp)
{
	if (extmem_ballast_fill(&net->ballast, gfp) && extmem_net_works()) {
		WRITE_ONCE(uncharged, true);
		pr_notice("cannot hold allocators: cgroups are not charged for kernel memory\n");
	}
}

/* It may wait for the cgroup's reclaim, so each net has its own and holds no lock. */
static void keep(struct work_struct *work)
{
	struct extmem_net *net = container_of(work, struct extmem_net, keeper);

	if (!READ_ONCE(net->ballast.nr_wanted)) {
		extmem_tickets_discard(&net->tickets);
		return;
	}
	extmem_tickets_print(&net->tickets);
	if (extmem_net_began_at(net) || !extmem_room_spares(net->memcg, pages_needed(net)))
		return;
	if (!net->anchor)
		net->anchor = extmem_anchor_create(net->memcg);
	/* Only the shrinker can give ballast back to somebody outside the cgroup. */
	if (!net->anchor)
		return;
	fill(net, GFP_KERNEL);

	spin_lock(&net->lock);
	if (net->state == EXTMEM_NET_OPEN && READ_ONCE(net->ballast.nr_pages))
		net->state = EXTMEM_NET_READY;
	spin_unlock(&net->lock);
}

void extmem_net_call_keeper(struct extmem_net *net)
{
	queue_work(keepers, &net->keeper);
}

struct extmem_net *extmem_net_create(struct mem_cgroup *memcg, u32 domain)
{
	struct extmem_net *net = kzalloc(sizeof(*net), GFP_NOWAIT | __GFP_NOWARN);
	const struct old_debt *old;
	u64 cgroup;

	if (!net)
		return NULL;
	css_get(&memcg->css);
	net->memcg = memcg;
	old = debt_slot(net, &cgroup);
	if (old->cgroup == cgroup)
		net->debt = old->debt;
	net->domain = domain;
	spin_lock_init(&net->lock);
	extmem_tickets_defer(&net->tickets, 0);
	extmem_ballast_init(&net->ballast, memcg);
	INIT_WORK(&net->keeper, keep);
	list_add(&net->link, &extmem_nets);
	hash_add_rcu(by_memcg, &net->hash, (unsigned long)memcg);
	return net;
}

static long oom_kills(struct extmem_net *net)
{
	return atomic_long_read(&net->memcg->memory_events[MEMCG_OOM_KILL]);
}

void extmem_net_begin_episode(struct extmem_net *net, u64 now)
{
	lockdep_assert_held(&net->lock);

	net->state = EXTMEM_NET_HOLDING;
	net->kills_before = oom_kills(net);
	net->had_room = false;
	net->rescued = false;
	net->nr_parties = 0;
	net->held_ns = 0;
	WRITE_ONCE(net->began_at, now);
}

void extmem_net_note_full(struct extmem_net *net, u64 now)
{
	lockdep_assert_held(&net->lock);

	if (!net->full_since)
		WRITE_ONCE(net->full_since, now);
}

static void release_tasks(struct extmem_net *net)
{
	lockdep_assert_held(&net->lock);

	if (net->full_since)
		net->held_ns += ktime_get_ns() - net->full_since;
	WRITE_ONCE(net->full_since, 0);
	extmem_tickets_cancel(&net->tickets, NULL);
}

struct extmem_party *extmem_net_party(struct extmem_net *net, const struct pid *tgid)
{
	struct extmem_party *party;

	lockdep_assert_held(&net->lock);

	for (party = net->parties; party < net->parties + net->nr_parties; party++)
		if (party->tgid == tgid)
			return party;
	return NULL;
}

/* Whoever has become a party, or has begun to collect, is let go at once. */
void extmem_net_set_parties(struct extmem_net *net, struct extmem_party *parties,
			    unsigned int count)
{
	struct extmem_party *party;

	spin_lock(&net->lock);
	for (party = parties; party < parties + count; party++) {
		const struct extmem_party *known = extmem_net_party(net, party->tgid);

		if (known) {
			party->nr_taken = known->nr_taken;
			party->thrashed_at = known->thrashed_at;
		}
		if (!known || (party->collector && !known->collector))
			extmem_tickets_cancel(&net->tickets, party->tgid);
	}
	memcpy(net->parties, parties, count * sizeof(*parties));
	net->nr_parties = count;
	spin_unlock(&net->lock);
}

u64 extmem_net_thrashed_at(struct extmem_net *net, const struct pid *tgid)
{
	const struct extmem_party *party;
	u64 thrashed_at;

	spin_lock(&net->lock);
	party = extmem_net_party(net, tgid);
	thrashed_at = party ? party->thrashed_at : 0;
	spin_unlock(&net->lock);
	return thrashed_at;
}

static void count_episode(struct extmem_hold_stats *stats, u64 held_ns, bool averted)
{
	stats->episodes++;
	stats->held_ns += held_ns;
	stats->kills_averted += averted;
}

static void close_episode(struct extmem_net *net, bool averted, u64 now)
{
	release_tasks(net);
	trace_extmem_hold(net, net->held_ns, averted);
	count_episode(&net->stats, net->held_ns, averted);
	count_episode(&extmem_hold_totals, net->held_ns, averted);
	net->debt.repaid_at = max(net->debt.repaid_at, now) + REPAYMENT * net->held_ns;
	net->state = EXTMEM_NET_READY;
	WRITE_ONCE(net->began_at, 0);
}

static void open_net(struct extmem_net *net, u64 now)
{
	lockdep_assert_held(&net->lock);

	if (net->state == EXTMEM_NET_HOLDING)
		close_episode(net, false, now);
	net->state = EXTMEM_NET_OPEN;
	net->failures = 0;
	extmem_ballast_want(&net->ballast, 0);
}

/* There is room. The ballast is taken back first, or the tasks would take all of it. */
void extmem_net_let_go(struct extmem_net *net, bool collected)
{
	fill(net, GFP_NOWAIT);
	spin_lock(&net->lock);
	net->had_room = true;
	net->rescued |= collected;
	release_tasks(net);
	spin_unlock(&net->lock);
}

void extmem_net_end_episode(struct extmem_net *net, u64 now)
{
	spin_lock(&net->lock);
	if (net->began_at > net->ended_at + EXTMEM_EPISODE_NS)
		net->failures = 0;
	net->ended_at = now;
	close_episode(net, net->rescued && oom_kills(net) == net->kills_before, now);
	net->failures = net->had_room ? 0 : net->failures + 1;
	if (net->failures == MAX_FAILURES ||
	    net->debt.repaid_at > now + REPAYMENT * EXTMEM_EPISODE_NS) {
		net->debt.open_until = net->debt.repaid_at;
		open_net(net, now);
	}
	spin_unlock(&net->lock);
}

/* Says how much ballast the net should have. With 0, or until its debt is paid, it is open. */
void extmem_net_keep(struct extmem_net *net, unsigned long nr_pages, u64 now)
{
	bool needs_keeper = READ_ONCE(net->tickets.nr_spare);

	spin_lock(&net->lock);
	if (!nr_pages) {
		open_net(net, now);
	} else if (net->state != EXTMEM_NET_OPEN || now >= net->debt.open_until) {
		extmem_ballast_want(&net->ballast, nr_pages);
		needs_keeper = net->state == EXTMEM_NET_OPEN ||
			       READ_ONCE(net->ballast.nr_pages) < nr_pages;
	}
	spin_unlock(&net->lock);

	if (needs_keeper && now - net->kept_at >= KEEPER_PAUSE_NS) {
		net->kept_at = now;
		extmem_net_call_keeper(net);
	}
}

static void free_net(struct work_struct *work)
{
	struct extmem_net *net = container_of(to_rcu_work(work), struct extmem_net, freeing);

	cancel_work_sync(&net->keeper);
	extmem_tickets_discard(&net->tickets);
	extmem_anchor_destroy(net->anchor);
	css_put(&net->memcg->css);
	kfree(net);
}

void extmem_net_destroy(struct extmem_net *net)
{
	u64 cgroup, now = ktime_get_ns();
	struct old_debt *old;

	if (!net)
		return;
	hash_del_rcu(&net->hash);
	list_del(&net->link);
	spin_lock(&net->lock);
	open_net(net, now);
	spin_unlock(&net->lock);
	old = debt_slot(net, &cgroup);
	if (net->debt.repaid_at > now)
		*old = (struct old_debt){ cgroup, net->debt };
	INIT_RCU_WORK(&net->freeing, free_net);
	queue_rcu_work(keepers, &net->freeing);
}

int extmem_net_init(void)
{
	keepers = alloc_workqueue("extmem_keeper", WQ_HIGHPRI | WQ_UNBOUND, 0);
	return keepers ? 0 : -ENOMEM;
}

/* Every net has been destroyed. */
void extmem_net_exit(void)
{
	rcu_barrier();
	destroy_workqueue(keepers);
	extmem_ticket_exit();
}
