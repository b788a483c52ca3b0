// SPDX-License-Identifier: GPL-2.0-only
/* The cgroups and users that have heaps, kept as the upper part of the sharing tree. */
#include <linux/hashtable.h>
#include <linux/ktime.h>
#include <linux/memcontrol.h>
#include <linux/slab.h>

#include "group.h"
#include "trace.h"

/* Deeper cgroups count as their ancestor at this level, which bounds what one heap can cost. */
#define MAX_DEPTH	32

/* The cgroups that one sample visits to add up page cache: in all, and for one domain. */
#define VISITS		4096U
#define MIN_VISITS	8U
#define MAX_VISITS	256U

/* What has just filled a cgroup, and collected, is likely to do so again. */
#define FADING_MS	2000ULL
/* Over less time than this, one huge page would look like a flood. */
#define MIN_BURST_MS	10ULL

DEFINE_MUTEX(extmem_lock);	/* see group.h */
DEFINE_XARRAY_ALLOC(extmem_groups);
struct extmem_group extmem_host;
struct timerqueue_head extmem_schedules;

static DEFINE_HASHTABLE(by_key, 10);
static unsigned int nr_groups;
static u32 next_id;

static unsigned long key_of(const struct mem_cgroup *memcg, kuid_t uid)
{
	return (unsigned long)memcg + __kuid_val(uid);
}

static struct extmem_group *find_group(const struct mem_cgroup *memcg, kuid_t uid)
{
	struct extmem_group *group;

	hash_for_each_possible(by_key, group, hash, key_of(memcg, uid))
		if (group->memcg == memcg && uid_eq(group->uid, uid))
			return group;
	return NULL;
}

struct extmem_group *extmem_group_next(struct extmem_group *group, const struct extmem_group *root)
{
	struct extmem_node *node = uid_valid(group->uid) ?
					   extmem_node_after(&group->node, &root->node) :
					   extmem_node_next(&group->node, &root->node);

	return node ? container_of(node, struct extmem_group, node) : NULL;
}

static void follow_fall(struct extmem_group *group, const struct extmem_room *old)
{
	u64 now = ktime_get_ns(), elapsed = now - group->measured_at, fall = 0;
	u64 elapsed_ms = elapsed / NSEC_PER_MSEC;

	/* A lower limit takes room away, but nothing is filling it. */
	if (old->limit == group->room.limit)
		fall = extmem_policy_minus(old->room, group->room.room);
	group->fall_rate = extmem_policy_fall_rate(group->fall_rate, fall, elapsed);
	group->fastest_rate -= group->fastest_rate / FADING_MS * min(elapsed_ms, FADING_MS);
	/* In the average, the pauses for collections hide how fast a burst is. */
	group->fastest_rate = max3(group->fastest_rate, group->fall_rate,
				   fall / max(elapsed_ms, MIN_BURST_MS) * MSEC_PER_SEC);
	group->measured_at = now;
	if (group->room.room || group->room.soft || !group->had_room_at)
		group->had_room_at = now;
}

void extmem_group_measure(struct extmem_group *group)
{
	struct extmem_room old = group->room;

	if (uid_valid(group->uid))
		return;
	if (group->memcg)
		extmem_room_of_cgroup(group->memcg, &group->walk,
				      clamp(VISITS / nr_groups, MIN_VISITS, MAX_VISITS),
				      extmem_group_ballast(group), &group->room);
	else
		extmem_room_of_host(&group->room);
	group->node.room = group->room.room;
	group->node.limit = group->room.limit;
	group->node.has_tenants = true;
	if (!group->room.limit)
		return;
	follow_fall(group, &old);
	trace_extmem_sample(group);
}

/* The domain with the least room, from @group up. */
struct extmem_group *extmem_group_tightest(struct extmem_group *group)
{
	struct extmem_group *tightest = group;

	for (; group; group = extmem_group_above(&group->node))
		if (group->node.room < tightest->node.room)
			tightest = group;
	return tightest;
}

static struct extmem_group *create_group(struct extmem_group *parent, struct mem_cgroup *memcg,
					 kuid_t uid, struct extmem_user *maker)
{
	struct extmem_group *group = kzalloc(sizeof(*group), GFP_KERNEL);

	if (!group)
		return NULL;
	if (xa_alloc_cyclic(&extmem_groups, &group->id, group, XA_LIMIT(1, INT_MAX), &next_id,
			    GFP_KERNEL) < 0) {
		kfree(group);
		return NULL;
	}
	if (memcg)
		css_get(&memcg->css);
	group->memcg = memcg;
	group->uid = uid;
	group->maker = maker;
	maker->nr_groups++;
	nr_groups++;
	hash_add(by_key, &group->hash, key_of(memcg, uid));
	timerqueue_init(&group->schedule.timer);
	extmem_node_init(&group->node);
	extmem_node_link(&group->node, &parent->node);
	extmem_group_measure(group);
	return group;
}

static void prune(struct extmem_group *group)
{
	while (group != &extmem_host && list_empty(&group->node.children)) {
		struct extmem_group *parent = extmem_group_above(&group->node);

		list_del(&group->node.sibling);
		hash_del(&group->hash);
		xa_erase(&extmem_groups, group->id);
		if (timerqueue_node_queued(&group->schedule.timer))
			timerqueue_del(&extmem_schedules, &group->schedule.timer);
		extmem_net_destroy(group->net);
		extmem_user_allow_ballast(group->maker, group->ballast_pages, 0);
		nr_groups--;
		group->maker->nr_groups--;
		extmem_user_free_if_unused(group->maker);
		extmem_cache_walk_end(&group->walk);
		mem_cgroup_put(group->memcg);
		kfree(group);
		group = parent;
	}
}

/* Finds or makes a child of @parent. On failure an empty @parent is removed. */
static struct extmem_group *descend(struct extmem_group *parent, struct mem_cgroup *memcg,
				    kuid_t uid, struct extmem_user *user)
{
	struct extmem_group *group = find_group(memcg, uid);

	if (!group)
		group = create_group(parent, memcg, uid, user);
	if (!group)
		prune(parent);
	return group;
}

/* The ancestor of @memcg, or itself, at @level; the root is at 0. */
static struct mem_cgroup *ancestor(struct mem_cgroup *memcg, int level)
{
	while (memcg->css.cgroup->level > level)
		memcg = parent_mem_cgroup(memcg);
	return memcg;
}

/* Past the user's cap, a process counts under the nearest of its cgroups that we know. */
static struct extmem_group *get_user_group(struct mem_cgroup *memcg, struct extmem_user *user)
{
	struct extmem_group *group = &extmem_host;
	int level;

	for (level = 1; group && memcg && level <= memcg->css.cgroup->level; level++) {
		struct mem_cgroup *next = ancestor(memcg, level);

		if (!extmem_user_may_add_group(user) && !find_group(next, INVALID_UID))
			break;
		group = descend(group, next, INVALID_UID, user);
	}
	return group ? descend(group, group->memcg, user->uid, user) : NULL;
}

/* Puts a process under its user in its cgroup. On failure it stays where it was. */
int extmem_group_join(struct extmem_node *node, struct mem_cgroup *memcg, struct extmem_user *user)
{
	struct extmem_group *old = extmem_group_above(node), *group;

	lockdep_assert_held(&extmem_lock);

	/* The host stands for the root cgroup, which has no limit of its own. */
	memcg = memcg && parent_mem_cgroup(memcg) ? ancestor(memcg, MAX_DEPTH) : NULL;
	if (old && old->memcg == memcg)
		return 0;
	group = get_user_group(memcg, user);
	if (!group)
		return -ENOMEM;
	if (group == old)
		return 0;
	extmem_node_link(node, &group->node);
	if (old)
		prune(old);
	return 0;
}

void extmem_group_leave(struct extmem_node *node)
{
	lockdep_assert_held(&extmem_lock);

	list_del(&node->sibling);
	prune(extmem_group_above(node));
}

int extmem_group_init(void)
{
	timerqueue_init_head(&extmem_schedules);
	timerqueue_init(&extmem_host.schedule.timer);
	extmem_node_init(&extmem_host.node);
	extmem_host.uid = INVALID_UID;
	return xa_err(xa_store(&extmem_groups, 0, &extmem_host, GFP_KERNEL));
}

void extmem_group_exit(void)
{
	xa_destroy(&extmem_groups);
}
