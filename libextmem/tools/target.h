/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* The memory of another process, which takes the right to trace it. It is never stopped. */
#ifndef EXTMEMCTL_TARGET_H
#define EXTMEMCTL_TARGET_H

#include <stdbool.h>
#include <stdint.h>

#include <glib.h>

/* One entry of /proc/PID/smaps. */
struct area {
	uint64_t start, end, offset;
	uint64_t resident;
	bool writable;
	bool anonymous;		/* there is no file behind it */
	char *path;
};

struct target {
	uint64_t pid;
	int memory, pagemap;
	GArray *areas;		/* by address */
	uint64_t resident;	/* of them all */
};

/* Returns 0 or an errno. Clear @target in either case. */
int target_open(struct target *target, uint64_t pid);
void target_clear(struct target *target);

bool target_lives(const struct target *target);
bool target_read(const struct target *target, uint64_t address, void *to, size_t size);
/* NULL if nothing is mapped there. */
struct area *target_area_at(const struct target *target, uint64_t address);
/* The first area that ends above @address, or the end of the array. */
size_t target_area_from(const struct target *target, uint64_t address);
/* How much of an anonymous area is resident between two addresses. */
uint64_t target_resident(const struct target *target, const struct area *area, uint64_t start,
			 uint64_t end);

#endif
