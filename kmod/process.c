// SPDX-License-Identifier: GPL-2.0-only
/* The processes that have heaps, and the users whose caps they count against. */
#include <linux/cred.h>
#include <linux/hashtable.h>
#include <linux/memcontrol.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/netlink.h>
#include <linux/ratelimit.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/user_namespace.h>

#include "heap.h"

#define SAMPLES_PER_SECOND	1000
#define COLLECTS_PER_SECOND	100

static unsigned int max_user_heaps = 4096;
module_param(max_user_heaps, uint, 0644);
MODULE_PARM_DESC(max_user_heaps, "Heaps that one user may register; a process gets a quarter");

struct extmem_user {
	struct hlist_node hash;
	kuid_t uid;
	unsigned int nr_heaps;
};

DEFINE_XARRAY_ALLOC1(extmem_processes);

static DEFINE_HASHTABLE(by_pid, 10);
static DEFINE_HASHTABLE(users, 6);
static u32 next_id;

/* Subordinate ids count as the user who made their namespace, or they would multiply the cap. */
static kuid_t accountable_uid(void)
{
	kuid_t uid = current_uid();
	struct user_namespace *ns;

	for (ns = current_user_ns(); ns->parent; ns = ns->parent)
		if (!uid_eq(ns->owner, GLOBAL_ROOT_UID))
			uid = ns->owner;
	return uid;
}

static struct extmem_user *get_accountable_user(void)
{
	kuid_t uid = accountable_uid();
	struct extmem_user *user;

	hash_for_each_possible(users, user, hash, __kuid_val(uid))
		if (uid_eq(user->uid, uid))
			return user;

	user = kzalloc(sizeof(*user), GFP_KERNEL);
	if (!user)
		return NULL;
	user->uid = uid;
	hash_add(users, &user->hash, __kuid_val(uid));
	return user;
}

static void free_user_if_unused(struct extmem_user *user)
{
	if (user->nr_heaps)
		return;
	hash_del(&user->hash);
	kfree(user);
}

bool extmem_process_alive(const struct extmem_process *process)
{
	return atomic_read(&process->mm->mm_users) && pid_has_task(process->pid, PIDTYPE_TGID);
}

/* After exec a pid has two entries until the next sample, and the newer comes first. */
struct extmem_process *extmem_process_find(const struct pid *pid)
{
	struct extmem_process *process;

	lockdep_assert_held(&extmem_lock);

	hash_for_each_possible(by_pid, process, hash, (unsigned long)pid)
		if (process->pid == pid)
			return process;
	return NULL;
}

u64 extmem_process_rss(const struct extmem_process *process)
{
	return (u64)get_mm_rss(process->mm) << PAGE_SHIFT;
}

/* Catches up with a move to another cgroup, and with the resident size. */
int extmem_process_follow(struct extmem_process *process)
{
	struct mem_cgroup *memcg = get_mem_cgroup_from_mm(process->mm);
	u64 rss = extmem_process_rss(process);
	int err = 0;

	/* A dying mm has lost its owner, and so its cgroup. Keep what was last true. */
	if (rcu_access_pointer(process->mm->owner) || !process->node.parent) {
		process->rss = rss;
		err = extmem_group_join(&process->node, memcg, process->user->uid);
	}
	mem_cgroup_put(memcg);
	return err;
}

static void init_rate(struct ratelimit_state *rate, int per_second)
{
	ratelimit_state_init(rate, HZ, per_second);
	ratelimit_set_flags(rate, RATELIMIT_MSG_ON_RELEASE);
}

static struct extmem_process *create_process(void)
{
	struct extmem_process *process = kzalloc(sizeof(*process), GFP_KERNEL);

	if (!process)
		return NULL;
	extmem_node_init(&process->node);
	init_rate(&process->samples, SAMPLES_PER_SECOND);
	init_rate(&process->collects, COLLECTS_PER_SECOND);
	process->mm = current->mm;
	process->user = get_accountable_user();
	if (!process->user)
		goto err_free;
	if (extmem_process_follow(process))
		goto err_user;
	if (xa_alloc_cyclic(&extmem_processes, &process->id, process, xa_limit_31b, &next_id,
			    GFP_KERNEL) < 0)
		goto err_leave;

	mmgrab(process->mm);
	process->pid = get_pid(task_tgid(current));
	hash_add(by_pid, &process->hash, (unsigned long)process->pid);
	return process;

err_leave:
	extmem_group_leave(&process->node);
err_user:
	free_user_if_unused(process->user);
err_free:
	kfree(process);
	return NULL;
}

static bool within_caps(const struct extmem_process *process, struct netlink_ext_ack *extack)
{
	unsigned int cap = READ_ONCE(max_user_heaps);
	bool user_fits = process->user->nr_heaps <= cap;

	if ((user_fits && process->nr_heaps <= max(cap / 4, 1U)) || capable(CAP_SYS_RESOURCE))
		return true;
	if (user_fits)
		NL_SET_ERR_MSG_MOD(extack, "this process has a quarter of max_user_heaps already");
	else
		NL_SET_ERR_MSG_MOD(extack, "this user has max_user_heaps heaps already");
	return false;
}

/* Counts one more heap for the calling process. */
struct extmem_process *extmem_process_get(struct netlink_ext_ack *extack)
{
	struct extmem_process *process = extmem_process_find(task_tgid(current));

	if (!process || process->mm != current->mm)
		process = create_process();
	if (!process)
		return ERR_PTR(-ENOMEM);

	process->nr_heaps++;
	process->user->nr_heaps++;
	if (!within_caps(process, extack)) {
		extmem_process_put(process);
		return ERR_PTR(-EDQUOT);
	}
	return process;
}

void extmem_process_put(struct extmem_process *process)
{
	lockdep_assert_held(&extmem_lock);

	process->user->nr_heaps--;
	if (--process->nr_heaps)
		return;
	xa_erase(&extmem_processes, process->id);
	hash_del(&process->hash);
	extmem_group_leave(&process->node);
	free_user_if_unused(process->user);
	put_pid(process->pid);
	mmdrop(process->mm);
	kfree(process);
}
