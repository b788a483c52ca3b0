// SPDX-License-Identifier: GPL-2.0-only
/* Who may see what. */
#include <linux/cgroup.h>
#include <linux/cred.h>
#include <linux/memcontrol.h>
#include <linux/pid_namespace.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

#include "compat.h"
#include "process.h"
#include "reader.h"

struct extmem_reader *extmem_reader_create(void)
{
	struct extmem_reader *reader = kzalloc(sizeof(*reader), GFP_KERNEL_ACCOUNT);

	if (!reader)
		return NULL;
	reader->cred = get_current_cred();
	reader->pid_ns = get_pid_ns(task_active_pid_ns(current));
	reader->cgroup_ns = current->nsproxy->cgroup_ns;
	get_cgroup_ns(reader->cgroup_ns);
	return reader;
}

void extmem_reader_destroy(struct extmem_reader *reader)
{
	put_cgroup_ns(reader->cgroup_ns);
	put_pid_ns(reader->pid_ns);
	put_cred(reader->cred);
	kfree(reader);
}

static bool may_trace_in(const struct extmem_reader *reader, struct user_namespace *ns)
{
	const struct cred *old = override_creds(reader->cred);
	bool capable = ns_capable_noaudit(ns, CAP_SYS_PTRACE);

	revert_creds(old);
	return capable;
}

static bool is_peer(const struct cred *reader, const struct cred *target)
{
	return uid_eq(reader->fsuid, target->uid) && uid_eq(reader->fsuid, target->euid) &&
	       uid_eq(reader->fsuid, target->suid) && gid_eq(reader->fsgid, target->gid) &&
	       gid_eq(reader->fsgid, target->egid) && gid_eq(reader->fsgid, target->sgid) &&
	       reader->user_ns == target->user_ns &&
	       cap_issubset(target->cap_permitted, reader->cap_effective);
}

/* The rule of ptrace_may_access(PTRACE_MODE_READ_FSCREDS), which only judges current. */
static bool may_trace(const struct extmem_reader *reader, struct task_struct *task,
		      struct mm_struct *mm)
{
	const struct cred *target = __task_cred(task);
	struct user_namespace *ns;

	if (!is_peer(reader->cred, target) && !may_trace_in(reader, target->user_ns))
		return false;
	/* Pairs with commit_creds(): whoever sees the new ids also sees the task undumpable. */
	smp_rmb();
	ns = undumpable_ns(task, mm);
	return !ns || may_trace_in(reader, ns);
}

bool extmem_reader_sees(const struct extmem_reader *reader, const struct extmem_process *process)
{
	pid_t pid = pid_nr_ns(process->pid, reader->pid_ns);
	struct task_struct *task;
	bool sees;

	if (!pid || (reader->only_pid && pid != reader->only_pid))
		return false;

	rcu_read_lock();
	task = pid_task(process->pid, PIDTYPE_TGID);
	sees = task && may_trace(reader, task, process->mm);
	rcu_read_unlock();
	return sees;
}

bool extmem_reader_sees_all(const struct extmem_reader *reader)
{
	return reader->pid_ns == &init_pid_ns && may_trace_in(reader, &init_user_ns);
}

/* Leaves the row's cgroup empty if it lies outside the reader's namespace, or is too long. */
void extmem_reader_name_cgroup(struct extmem_reader *reader, struct mem_cgroup *memcg)
{
	char *path = reader->row.cgroup;
	int len;

	/* This takes cgroup_mutex, which can be held for long. */
	lockdep_assert_not_held(&extmem_lock);

	len = cgroup_path_ns(memcg->css.cgroup, path, EXTMEM_PATH_LEN, reader->cgroup_ns);
	if (len < 0 || len >= EXTMEM_PATH_LEN || !strcmp(path, "/..") || strstarts(path, "/../"))
		path[0] = '\0';
}
