// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/* Each file is opened afresh, so a move to another cgroup is followed, and no descriptor kept. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../base/error.h"
#include "../base/os.h"
#include "policy.h"
#include "room.h"

struct cgroup_files {
	const char *limits[2];
	const char *usage;
	const char *active, *inactive, *slab;	/* in memory.stat */
	const char *inherited_limit;		/* there too: the least of any ancestor's */
};

static const struct cgroup_files files_of[] = {
	[1] = { { "memory.limit_in_bytes" }, "memory.usage_in_bytes",
		"total_active_file", "total_inactive_file", NULL, "hierarchical_memory_limit" },
	[2] = { { "memory.max", "memory.high" }, "memory.current",
		"active_file", "inactive_file", "slab_reclaimable" },
};

/* Static, because the caller may be on a coroutine's small stack. */
static struct {
	pthread_mutex_t lock;
	bool looked;
	uint64_t swap_left;	/* on the host */
	struct extmem_mount mount, candidate;
	struct extmem_slab slabs[8];	/* from the process's cgroup up; the last serves the rest */
	char dir[PATH_MAX], path[PATH_MAX + 32], text[8192];
} scratch = { .lock = PTHREAD_MUTEX_INITIALIZER };

/* Where both versions are mounted, the memory controller is on version 1. */
static void find_mount(void)
{
	FILE *file = fopen("/proc/self/mountinfo", "re");
	char *line = NULL;
	size_t size;

	if (!file)
		return;
	while (getline(&line, &size, file) > 0)
		if (extmem_parse_mount(line, &scratch.candidate) &&
		    (!scratch.mount.version || scratch.candidate.version < scratch.mount.version ||
		     !strcmp(scratch.candidate.point, scratch.mount.point)))
			scratch.mount = scratch.candidate;
	free(line);
	fclose(file);
	scratch.looked = true;
}

static bool read_text(const char *dir, const char *name)
{
	snprintf(scratch.path, sizeof(scratch.path), "%s/%s", dir, name);
	return extmem_read_file(scratch.path, scratch.text, sizeof(scratch.text)) > 0;
}

static bool read_number(const char *name, uint64_t *value)
{
	return name && read_text(scratch.dir, name) && extmem_parse_number(scratch.text, value);
}

static uint64_t room_under(uint64_t limit, uint64_t used, uint64_t swap)
{
	return MAX(extmem_policy_room(limit, used, EXTMEM_MIN_RESERVE),
		   extmem_policy_soft_room(limit, swap));
}

/*
 * How much of @bytes of slab a heap may count on. Reclaim drops dentries all at once,
 * but they stay charged until RCU has freed them, and with nothing left to reclaim
 * the kernel kills whoever reaches the limit first. So slab that is falling is no room.
 */
uint64_t extmem_slab_room(struct extmem_slab *slab, uint64_t bytes, uint64_t now)
{
	if (bytes < slab->high - slab->high / 16) {
		slab->falling_until = now + SEC;
		slab->high = bytes;
	}
	slab->high = MAX(slab->high, bytes);
	/* Some dentries and inodes are always in use. */
	return now < slab->falling_until ? 0 : bytes / 8 * 7;
}

/* It counts only once it is in use, since a swappiness of 0 keeps a cgroup from it. */
static uint64_t swap_left(uint64_t limit, uint64_t usage)
{
	uint64_t used = 0, most = UINT64_MAX;

	if (!scratch.swap_left)
		return 0;
	if (scratch.mount.version == 2) {
		read_number("memory.swap.current", &used);
		read_number("memory.swap.max", &most);
	} else if (read_number("memory.memsw.usage_in_bytes", &used)) {
		read_number("memory.memsw.limit_in_bytes", &most);
		used = minus(used, usage);
		most = minus(most, limit);
	}
	return used >= MiB ? MIN(scratch.swap_left, minus(most, used)) : 0;
}

/* Above the @top that this process can see, only a limit is known, and not what others use. */
static void read_level(size_t level, bool top, uint64_t host_memory, struct extmem_room *room,
		       uint64_t *slab)
{
	const struct cgroup_files *files = &files_of[scratch.mount.version];
	uint64_t limit = host_memory, value, usage, cache, reclaimable = 0, left;
	bool inherits = top && files->inherited_limit;

	for (size_t i = 0; i < ARRAY_SIZE(files->limits); i++)
		if (read_number(files->limits[i], &value))
			limit = MIN(limit, value);
	if ((limit == host_memory && !inherits) || !read_text(scratch.dir, "memory.stat"))
		return;
	value = inherits ? extmem_parse_field(scratch.text, files->inherited_limit) : 0;
	limit = MIN(limit, value ?: limit);
	if (limit == host_memory)
		return;
	cache = extmem_parse_field(scratch.text, files->active) +
		extmem_parse_field(scratch.text, files->inactive);
	if (files->slab)
		reclaimable = extmem_slab_room(&scratch.slabs[level],
					       extmem_parse_field(scratch.text, files->slab),
					       extmem_now());
	if (!read_number(files->usage, &usage))
		return;

	left = room_under(limit, minus(usage, cache + reclaimable), swap_left(limit, usage));
	if (left < room->room) {
		room->room = left;
		room->limit = limit;
		room->cgroup_version = scratch.mount.version;
		*slab = reclaimable;
	}
}

static void read_cgroups(struct extmem_room *room, uint64_t *slab)
{
	uint64_t host_memory = room->limit;

	if (!scratch.looked)
		find_mount();
	if (!scratch.mount.version || !read_text("/proc/self", "cgroup") ||
	    extmem_parse_cgroup(scratch.text, &scratch.mount, scratch.dir, sizeof(scratch.dir)))
		return;
	for (size_t level = 0;; level++) {
		bool top = strlen(scratch.dir) <= strlen(scratch.mount.point);

		read_level(MIN(level, ARRAY_SIZE(scratch.slabs) - 1), top, host_memory, room, slab);
		if (top)
			return;
		*strrchr(scratch.dir, '/') = '\0';
	}
}

void extmem_room_lock(void)
{
	pthread_mutex_lock(&scratch.lock);
}

void extmem_room_unlock(void)
{
	pthread_mutex_unlock(&scratch.lock);
}

int extmem_room_read(struct extmem_room *room, uint64_t *slab)
{
	*room = (struct extmem_room){ .size = room->size, .limit = UINT64_MAX, .room = UINT64_MAX };
	*slab = 0;

	extmem_room_lock();
	if (read_text("/proc", "meminfo") && extmem_parse_field(scratch.text, "MemTotal:")) {
		uint64_t available = extmem_parse_field(scratch.text, "MemAvailable:");

		room->limit = extmem_parse_field(scratch.text, "MemTotal:");
		scratch.swap_left = extmem_parse_field(scratch.text, "SwapFree:");
		room->room = room_under(room->limit, minus(room->limit, available),
					scratch.swap_left);
	}
	read_cgroups(room, slab);
	extmem_room_unlock();
	extmem_set_lack(LACK_ROOM, room->limit == UINT64_MAX);
	return room->limit == UINT64_MAX ? -ENOENT : 0;
}

int extmem_room(struct extmem_room *room)
{
	struct extmem_room found = { 0 };
	uint64_t slab;

	return extmem_room_read(&found, &slab) ?: extmem_copy_out(room, &found, sizeof(found));
}
