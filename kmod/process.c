// SPDX-License-Identifier: GPL-2.0-only
/* The processes that have heaps. */
#include <linux/hashtable.h>
#include <linux/memcontrol.h>
#include <linux/mm.h>
#include <linux/ratelimit.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>

#include "process.h"

#define SAMPLES_PER_SECOND	1000
#define COLLECTS_PER_SECOND	100

DEFINE_XARRAY_ALLOC1(extmem_processes);

static DEFINE_HASHTABLE(by_pid, 10);
static u32 next_id;

/* Another process can keep the mm alive after this one has replaced it by exec. */
bool extmem_process_alive(const struct extmem_process *process)
{
	struct task_struct *task;
	bool alive;

	rcu_read_lock();
	task = pid_task(process->pid, PIDTYPE_TGID);
	alive = task && READ_ONCE(task->self_exec_id) == process->exec_id;
	rcu_read_unlock();
	return alive && atomic_read(&process->mm->mm_users);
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

u64 extmem_process_anon(const struct extmem_process *process)
{
	return (u64)get_mm_counter(process->mm, MM_ANONPAGES) << PAGE_SHIFT;
}

/* A dying mm has lost its owner, and so its cgroup. We then keep what was last true. */
static bool is_dying(const struct extmem_process *process)
{
	return process->node.parent && !rcu_access_pointer(process->mm->owner);
}

void extmem_process_measure(struct extmem_process *process)
{
	u64 swapped = (u64)get_mm_counter(process->mm, MM_SWAPENTS) << PAGE_SHIFT;
	u64 rss = extmem_process_rss(process), anon = extmem_process_anon(process);

	if (is_dying(process))
		return;
	process->rss = rss;
	process->anon = anon + swapped;
}

/* Catches up with a move to another cgroup, which may free the groups that it leaves. */
int extmem_process_follow(struct extmem_process *process)
{
	struct mem_cgroup *memcg = get_mem_cgroup_from_mm(process->mm);
	int err = is_dying(process) ? 0 : extmem_group_join(&process->node, memcg, process->user);

	mem_cgroup_put(memcg);
	return err;
}

static void init_rate(struct ratelimit_state *rate, int per_second)
{
	ratelimit_state_init(rate, HZ, per_second);
	ratelimit_set_flags(rate, RATELIMIT_MSG_ON_RELEASE);
}

static struct extmem_process *create_process(struct task_struct *task)
{
	struct extmem_process *process = kzalloc(sizeof(*process), GFP_KERNEL);

	if (!process)
		return NULL;
	extmem_node_init(&process->node);
	init_rate(&process->samples, SAMPLES_PER_SECOND);
	init_rate(&process->collects, COLLECTS_PER_SECOND);
	process->mm = task->mm;
	process->exec_id = task->self_exec_id;
	process->user = extmem_user_of_current();
	if (!process->user)
		goto err_free;
	/* Counted now, so that the user outlasts a failure further down. */
	process->user->nr_heaps++;
	extmem_process_measure(process);
	process->unreported_floor = process->anon;
	process->grown_to = process->anon;
	if (extmem_process_follow(process))
		goto err_user;
	if (xa_alloc_cyclic(&extmem_processes, &process->id, process, xa_limit_31b, &next_id,
			    GFP_KERNEL) < 0)
		goto err_leave;

	mmgrab(process->mm);
	process->pid = get_pid(task_tgid(task));
	hash_add(by_pid, &process->hash, (unsigned long)process->pid);
	return process;

err_leave:
	extmem_group_leave(&process->node);
err_user:
	process->user->nr_heaps--;
	extmem_user_free_if_unused(process->user);
err_free:
	kfree(process);
	return NULL;
}

/* Counts one more heap for @task, which is waiting for us and has lent us its credentials. */
struct extmem_process *extmem_process_get(struct task_struct *task, struct netlink_ext_ack *extack)
{
	struct extmem_process *process = extmem_process_find(task_tgid(task));

	if (process && process->mm == task->mm)
		process->user->nr_heaps++;
	else
		process = create_process(task);
	if (!process)
		return ERR_PTR(-ENOMEM);

	process->nr_heaps++;
	if (!extmem_user_within_caps(process->user, process->nr_heaps, extack)) {
		extmem_process_put(process);
		return ERR_PTR(-EDQUOT);
	}
	return process;
}

void extmem_process_put(struct extmem_process *process)
{
	lockdep_assert_held(&extmem_lock);

	if (process->nr_heaps == 1)
		extmem_group_leave(&process->node);
	process->user->nr_heaps--;
	if (--process->nr_heaps)
		return;
	xa_erase(&extmem_processes, process->id);
	hash_del(&process->hash);
	extmem_user_free_if_unused(process->user);
	put_pid(process->pid);
	mmdrop(process->mm);
	kfree(process);
}
