/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* Shows the largest libraries' parts of the estimate as types. All under the meter's lock. */
#ifndef EXTMEM_METER_LIBRARIES_H
#define EXTMEM_METER_LIBRARIES_H

#include "../core/heap.h"

#define MAX_LIBRARY_TYPES	8

/* What one watch has moved out of its type EXTMEM_WATCH_TYPE. */
struct extmem_library_types {
	uint64_t bytes;
	unsigned int count;
	struct extmem_library_type {
		struct extmem_type *type;
		uint64_t bytes;
	} shown[MAX_LIBRARY_TYPES];
};

/*
 * Reads the preload's figures, if the estimate has changed enough, and returns whether it did.
 * @unseen is the resident memory that is neither the runtime's heap nor from malloc().
 */
bool extmem_libraries_read(uint64_t total, uint64_t unseen);
/* @part of @total is charged to @unreported. A part of 0 moves everything back. */
void extmem_libraries_show(struct extmem_library_types *types, struct extmem_type *unreported,
			   uint64_t part, uint64_t total);

#endif /* EXTMEM_METER_LIBRARIES_H */
