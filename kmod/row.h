/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _EXTMEM_ROW_H
#define _EXTMEM_ROW_H

#include <linux/extmem.h>
#include <linux/sched.h>
#include <linux/uidgid.h>

#define EXTMEM_PATH_LEN	1024

struct extmem_heap;
struct extmem_process;

struct extmem_row_type {
	char name[EXTMEM_NAME_LEN];
	u32 flags;
	u64 bytes;
	u64 objects;
};

/* A copy of the figures of a heap, process or domain, to print with no lock held. */
struct extmem_row {
	u64 figure[__EXTMEM_A_MAX];	/* each number, under its attribute */
	u64 anon, charged;		/* of a process, for its unreported bytes */
	kuid_t uid;
	bool host;
	bool oom_killed;
	char comm[TASK_COMM_LEN];
	char name[EXTMEM_NAME_LEN];
	unsigned int nr_types;

	/* Not cleared between rows. */
	struct extmem_row_type types[EXTMEM_PAGE_TYPES];
	char cgroup[EXTMEM_PATH_LEN];
};

void extmem_row_clear(struct extmem_row *row);
void extmem_row_set_process(struct extmem_row *row, const struct extmem_process *process,
			    struct pid_namespace *ns);
void extmem_row_add_heap(struct extmem_row *row, const struct extmem_heap *heap);
void extmem_row_set_heap(struct extmem_row *row, const struct extmem_heap *heap,
			 struct pid_namespace *ns);
void extmem_figure_add(u64 *figure, int attr, u64 value);

#endif /* _EXTMEM_ROW_H */
