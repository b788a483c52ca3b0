// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli.h"
#include "process.h"
#include "text.h"
#include "tree.h"

/* Among the flags in /proc/PID/stat: it has forked, and has not called exec. */
#define PF_FORKNOEXEC	0x40

/* The fields of /proc/PID/stat, counted from the one after the name. */
enum { STAT_STATE, STAT_PARENT, STAT_FLAGS = 6, STAT_REST, NR_STAT_FIELDS };

struct task {
	pid_t parent;
	bool zombie, forked;
};

/*
 * Not by posix_spawn(), whose child borrows our memory until exec: the kernel
 * would report our RSS as the command's peak.
 */
void tree_start(struct tree *tree, char **command, const sigset_t *mask)
{
	int failure[2], err;

	/* Orphans come to us, and so stay in the tree. */
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	tree->pids = g_hash_table_new(NULL, NULL);
	tree->root = pipe2(failure, O_CLOEXEC) ? -1 : fork();
	if (tree->root < 0)
		die("cannot run %s: %s", command[0], strerror(errno));
	if (!tree->root) {
		sigprocmask(SIG_SETMASK, mask, NULL);
		execvp(command[0], command);
		err = errno;
		_exit(write(failure[1], &err, sizeof(err)) < 0 ? STATUS_ERROR : STATUS_OK);
	}
	close(failure[1]);
	if (read(failure[0], &err, sizeof(err)) == sizeof(err))
		die("cannot run %s: %s", command[0], strerror(err));
	close(failure[0]);
}

static struct task *read_task(const char *pid)
{
	g_autofree char *stat = process_read(pid, "stat");
	const char *name_end = g_strrstr(stat, ") ");
	g_auto(GStrv) fields = g_strsplit(name_end ? name_end + 2 : "", " ", NR_STAT_FIELDS);
	struct task *task = g_new0(struct task, 1);

	if (g_strv_length(fields) == NR_STAT_FIELDS) {
		task->parent = g_ascii_strtoll(fields[STAT_PARENT], NULL, 10);
		task->zombie = *fields[STAT_STATE] == 'Z';
		task->forked = g_ascii_strtoull(fields[STAT_FLAGS], NULL, 10) & PF_FORKNOEXEC;
	}
	return task;
}

/* The tasks were not read at one instant, so with a reused pid they could form a ring. */
static bool is_descendant(GHashTable *tasks, const struct task *task, pid_t ancestor)
{
	for (unsigned int steps = g_hash_table_size(tasks); task && steps; steps--) {
		if (task->parent == ancestor)
			return true;
		task = g_hash_table_lookup(tasks, GINT_TO_POINTER(task->parent));
	}
	return false;
}

static void add_process(struct tree *tree, const char *pid, const struct task *task,
			const struct selection *selection)
{
	g_autoptr(json_t) process = json_object();
	uint64_t peak = process_peak_rss(pid);

	process_describe(pid, process);
	if (task->zombie || !selection_matches(selection, process))
		return;
	tree->processes++;
	tree->peak_rss = MAX(tree->peak_rss, peak);
	/* Between fork and exec a child shows its parent's memory, so a new one waits a turn. */
	if (!task->forked || g_hash_table_contains(tree->pids, pid_key(pid)))
		tree->rss = sum(tree->rss, get_number(process, "rss"));
}

void tree_look(struct tree *tree, const struct selection *selection)
{
	g_autoptr(GHashTable) tasks = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	GHashTable *found = g_hash_table_new(NULL, NULL);
	g_auto(GStrv) pids = process_list();
	pid_t self = getpid();

	for (char **pid = pids; *pid; pid++)
		g_hash_table_insert(tasks, pid_key(*pid), read_task(*pid));
	tree->processes = 0;
	tree->rss = 0;
	for (char **pid = pids; *pid; pid++) {
		const struct task *task = g_hash_table_lookup(tasks, pid_key(*pid));

		if (!is_descendant(tasks, task, self))
			continue;
		add_process(tree, *pid, task, selection);
		g_hash_table_add(found, pid_key(*pid));
	}
	g_hash_table_unref(tree->pids);
	tree->pids = found;

	tree->peak_rss = MAX(tree->peak_rss, tree->rss);
	/* Nothing says whether a process that has ended would have been selected. */
	if (!selection->pid && !selection->cgroup)
		tree->peak_rss = MAX(tree->peak_rss, tree->ended_peak_rss);
}

bool tree_has(const struct tree *tree, pid_t pid)
{
	return g_hash_table_contains(tree->pids, GINT_TO_POINTER(pid));
}

static uint64_t ns_of(struct timeval time)
{
	return (time.tv_sec * G_USEC_PER_SEC + time.tv_usec) * 1000;
}

/* A process's usage covers the children that it waited for, however short their lives. */
bool tree_reap(struct tree *tree, struct kills *kills)
{
	bool root_ended = false;

	for (;;) {
		siginfo_t child = {};
		struct rusage usage;
		int status;

		if (waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) || !child.si_pid)
			return root_ended;
		kills_note_end(kills, child.si_pid,
			       child.si_code == CLD_KILLED && child.si_status == SIGKILL);
		if (wait4(child.si_pid, &status, 0, &usage) < 0)
			return root_ended;
		tree->cpu_ns += ns_of(usage.ru_utime) + ns_of(usage.ru_stime);
		tree->ended_peak_rss = MAX(tree->ended_peak_rss, (uint64_t)usage.ru_maxrss * 1024);
		if (child.si_pid == tree->root) {
			tree->status = status;
			root_ended = true;
		}
	}
}
