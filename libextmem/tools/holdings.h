/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* A process's resident memory, divided by the preload's samples. */
#ifndef EXTMEMCTL_HOLDINGS_H
#define EXTMEMCTL_HOLDINGS_H

#include <extmem/samples.h>

#include "target.h"

/* The index of the runtime's heap among the owners. Each library has its own index. */
#define RUNTIME_OWNER	EXTMEM_MAX_LIBRARIES
#define NR_OWNERS	(RUNTIME_OWNER + 1)

/* A sampled block, or a mapping. Its strings end, and its depth is in bounds. */
struct holding {
	struct extmem_sample sample;
	uint64_t start, end;
	uint64_t bytes;		/* resident, of all that it stands for */
	uint64_t age_ns;
	unsigned int owner;
	bool pooled;		/* it is in memory that malloc() would keep */
};

struct holdings {
	struct target target;
	struct extmem_library libraries[EXTMEM_MAX_LIBRARIES];
	bool has_other_malloc;	/* than the C library's */
	GArray *all;		/* of struct holding; none has 0 bytes */

	/* These add up to the target's resident memory. */
	uint64_t bytes[NR_OWNERS];
	uint64_t free_bytes;	/* that malloc() keeps */
	uint64_t file_bytes;
	uint64_t other_bytes;
};

/* samples.c. Sets the libraries, and each holding's sample and ends. Returns NULL, or why not. */
const char *samples_read(struct holdings *holdings);

/* Returns NULL and sets *@why if they cannot be read. */
struct holdings *holdings_take(uint64_t pid, const char **why);
void holdings_free(struct holdings *holdings);

#endif
