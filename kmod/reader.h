/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _EXTMEM_READER_H
#define _EXTMEM_READER_H

#include "row.h"

struct extmem_process;
struct mem_cgroup;

/* Whoever opened a file or began a dump, and not whoever reads it now. */
struct extmem_reader {
	const struct cred *cred;
	struct pid_namespace *pid_ns;
	struct cgroup_namespace *cgroup_ns;
	pid_t only_pid;			/* in pid_ns; 0 for all */
	struct extmem_row row;
};

struct extmem_reader *extmem_reader_create(void);
void extmem_reader_destroy(struct extmem_reader *reader);
bool extmem_reader_sees(const struct extmem_reader *reader, const struct extmem_process *process);
bool extmem_reader_sees_all(const struct extmem_reader *reader);
void extmem_reader_name_cgroup(struct extmem_reader *reader, struct mem_cgroup *memcg);

#endif /* _EXTMEM_READER_H */
