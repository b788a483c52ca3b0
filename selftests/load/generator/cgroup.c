// SPDX-License-Identifier: GPL-2.0-only
/*
 * The run's cgroup. With --hidden the workers are in a child of it, which is
 * the root of their cgroup namespace, as in a container inside a limited pod.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "load.h"

#define INNER	"workers"
#define MOUNT	"/sys/fs/cgroup"

struct files {
	const char *limit;
	const char *peak;
	const char *swap;
};

static const struct files v1 = {
	"memory.limit_in_bytes", "memory.max_usage_in_bytes", "memory.swappiness"
};
static const struct files v2 = { "memory.max", "memory.peak", "memory.swap.max" };

static const struct files *files;
static bool sets_high;
static char *path;
static int limited = -1;	/* the folder of the cgroup that has the limit */
static int own = -1;		/* that of the workers' own */

static bool try_write(int dir, const char *file, const char *text)
{
	int fd = openat(dir, file, O_WRONLY | O_CLOEXEC);
	bool done = fd >= 0 && dprintf(fd, "%s", text) > 0;

	if (fd >= 0)
		close(fd);
	return done;
}

static void must_write(int dir, const char *file, const char *text)
{
	if (!try_write(dir, file, text))
		err(EXIT_TROUBLE, "cannot write '%s' to %s in %s", text, file, path);
}

static int make_folder(int dir, const char *name)
{
	int fd = mkdirat(dir, name, 0755) ?: openat(dir, name, O_DIRECTORY | O_CLOEXEC);

	if (fd < 0)
		err(EXIT_TROUBLE, "cannot make the cgroup %s", name);
	return fd;
}

static void write_size(const char *file, uint64_t bytes)
{
	char text[24];

	snprintf(text, sizeof(text), "%" PRIu64, bytes);
	must_write(limited, file, text);
}

void cgroup_set_limit(uint64_t limit)
{
	if (sets_high)
		write_size("memory.high", limit - limit / 8);
	write_size(files->limit, limit);
}

void cgroup_create(const struct options *options)
{
	struct statfs fs;

	if (statfs(options->cgroup, &fs))
		err(EXIT_TROUBLE, "%s", options->cgroup);
	if (fs.f_type != CGROUP2_SUPER_MAGIC && fs.f_type != CGROUP_SUPER_MAGIC)
		errx(EXIT_TROUBLE, "%s is not a cgroup; --cgroup names another folder",
		     options->cgroup);
	files = fs.f_type == CGROUP_SUPER_MAGIC ? &v1 : &v2;
	if (files == &v1 && (options->squeeze || options->policy->needs_limit))
		errx(EXIT_TROUBLE,
		     "--squeeze and the policies psi, events and high need cgroup v2");
	sets_high = options->policy->sets_high;
	if (asprintf(&path, "%s/extmem-load.%d", options->cgroup, getpid()) < 0)
		err(EXIT_TROUBLE, NULL);

	limited = make_folder(AT_FDCWD, path);
	own = limited;
	if (faccessat(limited, files->limit, F_OK, 0))
		errx(EXIT_TROUBLE, "the children of %s have no memory controller", options->cgroup);
	cgroup_set_limit(options->limit);
	/* The file is missing from a kernel that has no swap. */
	if (!options->swap && !faccessat(limited, files->swap, F_OK, 0))
		must_write(limited, files->swap, "0");

	if (options->hidden && files == &v2)
		must_write(limited, "cgroup.subtree_control", "+memory");
	if (options->hidden)
		own = make_folder(limited, INNER);
}

void cgroup_enter(const struct options *options)
{
	must_write(own, "cgroup.procs", "0");
	if (!options->hidden)
		return;
	if (unshare(CLONE_NEWCGROUP | CLONE_NEWNS) ||
	    mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) || umount2(MOUNT, MNT_DETACH) ||
	    (files == &v1 ? mount("memory", MOUNT, "cgroup", 0, "memory") :
			    mount("cgroup2", MOUNT, "cgroup2", 0, NULL)))
		err(EXIT_TROUBLE, "cannot hide the limit behind a cgroup namespace");
}

/* Opens a file of the workers' own cgroup. */
int cgroup_open(const char *file, int flags)
{
	int fd = openat(own, file, flags | O_CLOEXEC);

	if (fd < 0)
		err(EXIT_TROUBLE, "cannot open %s in %s", file, path);
	return fd;
}

uint64_t cgroup_peak(void)
{
	int fd = cgroup_open(files->peak, O_RDONLY);
	char text[24] = "";

	if (read(fd, text, sizeof(text) - 1) < 0)
		err(EXIT_TROUBLE, "cannot read %s in %s", files->peak, path);
	close(fd);
	return strtoull(text, NULL, 10);
}

static bool try_remove(void)
{
	return (own == limited || !unlinkat(limited, INNER, AT_REMOVEDIR) || errno == ENOENT) &&
	       !rmdir(path);
}

/* Also ends whatever a command left behind. */
void cgroup_remove(void)
{
	uint64_t deadline = clock_ns(CLOCK_MONOTONIC) + 10 * SEC;

	if (limited < 0)
		return;
	try_write(limited, "cgroup.kill", "1");
	while (!try_remove()) {
		if (errno != EBUSY || clock_ns(CLOCK_MONOTONIC) > deadline) {
			warn("cannot remove %s", path);
			return;
		}
		usleep(10000);
	}
}
