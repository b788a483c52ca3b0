/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* Room as the files that this process can see tell it. */
#ifndef EXTMEM_ROOM_H
#define EXTMEM_ROOM_H

#include <limits.h>

#include <extmem.h>

/* Also gives the part of the room that is the kernel's reclaimable slab. */
int extmem_room_read(struct extmem_room *room, uint64_t *slab);

/* Over the buffers that it reads into. For fork(). */
void extmem_room_lock(void);
void extmem_room_unlock(void);

/* One cgroup's reclaimable slab, as it has been seen so far. */
struct extmem_slab {
	uint64_t high;		/* since it last fell */
	uint64_t falling_until;
};

uint64_t extmem_slab_room(struct extmem_slab *slab, uint64_t bytes, uint64_t now);

/* The parsers, in cgroup_parse.c. They take text that ends with a NUL, and do no I/O. */

struct extmem_mount {
	int version;		/* of the cgroup hierarchy; 0 for none */
	char root[PATH_MAX];	/* the cgroup that is mounted */
	char point[PATH_MAX];
};

bool extmem_parse_mount(const char *line, struct extmem_mount *mount);
int extmem_parse_cgroup(const char *text, const struct extmem_mount *mount, char *dir, size_t size);
bool extmem_parse_number(const char *text, uint64_t *value);
uint64_t extmem_parse_field(const char *text, const char *key);

#endif /* EXTMEM_ROOM_H */
