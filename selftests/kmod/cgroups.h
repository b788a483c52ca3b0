/* SPDX-License-Identifier: GPL-2.0-only */
/* Cgroups for tests in the guest. Names are relative to the root. */
#ifndef CGROUPS_H
#define CGROUPS_H

#include <sys/stat.h>

#include "../helpers.h"

static inline const char *cgroup_path(const char *name, const char *file)
{
	static char path[256];

	snprintf(path, sizeof(path), "/sys/fs/cgroup/%s/%s", name, file);
	return path;
}

static inline void cgroup_make(const char *name, const char *limit)
{
	must(!mkdir(cgroup_path(name, ""), 0755) || errno == EEXIST);
	if (strchr(name, '/'))
		must(write_file(cgroup_path(name, "../cgroup.subtree_control"), "+memory"));
	must(write_file(cgroup_path(name, "memory.max"), "%s", limit));
}

static inline void cgroup_join(const char *name)
{
	must(write_file(cgroup_path(name, "cgroup.procs"), "0"));
}

#endif /* CGROUPS_H */
