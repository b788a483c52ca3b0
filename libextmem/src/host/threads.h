/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* What the kernel can tell of a runtime's threads. */
#ifndef EXTMEM_HOST_THREADS_H
#define EXTMEM_HOST_THREADS_H

#include "../base/util.h"

struct extmem_thread_use;

/* Successive readings of a runtime's threads, to find the one that is allocating. */
struct extmem_census {
	bool any_will_do;	/* the caller's: any thread that is running will do */
	struct extmem_thread_use *threads;
	size_t count;
	pid_t likely;		/* it took the most page faults, when last there were many */
	pid_t sure;		/* it did so while a request waited */
};

pid_t extmem_thread_id(pthread_t thread);

/* @attempts is how many readings there have been for the same request. Returns an index or -1. */
int extmem_census_take(struct extmem_census *census, const pid_t *tids, size_t count,
		       unsigned int attempts);
bool extmem_census_is_growing(const struct extmem_census *census, size_t index);
void extmem_census_free(struct extmem_census *census);

#endif /* EXTMEM_HOST_THREADS_H */
