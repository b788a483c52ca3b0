/* SPDX-License-Identifier: GPL-2.0-only */
/* Everything that depends on the kernel's version or configuration. */
#ifndef _EXTMEM_COMPAT_H
#define _EXTMEM_COMPAT_H

#include <linux/mm.h>
#include <linux/sched/coredump.h>
#include <linux/shrinker.h>
#include <linux/slab.h>
#include <linux/version.h>

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 1, 0)
#error "extmem needs Linux 6.1 or later"
#endif

#if !defined(CONFIG_MEMCG) || !defined(CONFIG_64BIT)
#error "extmem needs a 64-bit kernel with CONFIG_MEMCG"
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 2, 0)
#define genl_split_ops genl_ops
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 5, 0)
#define pin_user_pages(start, nr, flags, pages) pin_user_pages(start, nr, flags, pages, NULL)
#endif

/* A probe takes spinlocks, and unloading waits for tasks that were preempted in our code. */
#define EXTMEM_CAN_HOLD \
	(IS_ENABLED(CONFIG_TRACEPOINTS) && !IS_ENABLED(CONFIG_PREEMPT_RT) && \
	 (IS_ENABLED(CONFIG_TASKS_RCU) || !IS_ENABLED(CONFIG_PREEMPTION)))

/* Before, shrinkers ran under one semaphore, and a wait in ours would stall other cgroups. */
#define EXTMEM_SHRINKERS_MAY_WAIT	(LINUX_VERSION_CODE >= KERNEL_VERSION(6, 7, 0))

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 7, 0)
static inline struct shrinker *shrinker_alloc(unsigned int flags, const char *name)
{
	struct shrinker *shrinker = kzalloc(sizeof(*shrinker), GFP_KERNEL);

	if (shrinker)
		shrinker->flags = flags;
	return shrinker;
}

static inline void shrinker_free(struct shrinker *shrinker)
{
	unregister_shrinker(shrinker);
	kfree(shrinker);
}

#define extmem_shrinker_register(shrinker)	register_shrinker(shrinker, KBUILD_MODNAME)
#else
#define extmem_shrinker_register(shrinker)	(shrinker_register(shrinker), 0)
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 8, 0)
#define list_lru_add_obj	list_lru_add
#define list_lru_del_obj	list_lru_del
#endif

/*
 * An undumpable task is shown only to those who may trace in the namespace that
 * this returns. It returns NULL for a dumpable one. The caller holds the RCU lock.
 */
#if LINUX_VERSION_CODE < KERNEL_VERSION(7, 2, 0)
static inline struct user_namespace *undumpable_ns(struct task_struct *task, struct mm_struct *mm)
{
	return get_dumpable(mm) == SUID_DUMP_USER ? NULL : mm->user_ns;
}
#else
#include <linux/sched/exec_state.h>

static inline struct user_namespace *undumpable_ns(struct task_struct *task, struct mm_struct *mm)
{
	const struct task_exec_state *state = rcu_dereference(task->exec_state);

	return READ_ONCE(state->dumpable) == TASK_DUMPABLE_OWNER ? NULL : state->user_ns;
}
#endif

#endif /* _EXTMEM_COMPAT_H */
