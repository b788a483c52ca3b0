/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* Follows processes from one snapshot to the next, and marks those that leak. */
#ifndef EXTMEMCTL_LEAKS_H
#define EXTMEMCTL_LEAKS_H

#include "snapshot.h"

struct leaks {
	GHashTable *histories;	/* a pid -> its readings */
};

/* Sets "leak_rate", in bytes a second, in each heap of a process that leaks. */
void leaks_mark(struct leaks *leaks, json_t *snapshot, int64_t now_us);

#endif
