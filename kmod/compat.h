/* SPDX-License-Identifier: GPL-2.0-only */
/* Everything that depends on the kernel's version or configuration. */
#ifndef _EXTMEM_COMPAT_H
#define _EXTMEM_COMPAT_H

#include <linux/mm.h>
#include <linux/sched/coredump.h>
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
