/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* Keeps struct extmem_preload: the estimate of live bytes, and the wake-up. */
#ifndef PRELOAD_LIVE_H
#define PRELOAD_LIVE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Asks the library whether a sample counts. The library may keep the thread waiting. */
bool live_counts(const void *caller);

/* What the sampler has made of an allocation. */
struct draw {
	uint64_t weight;	/* the bytes that it stands for, or 0 if it is no sample */
	const void *caller;
	/* As in struct extmem_sample. */
	uint32_t size, offset;
	bool counted;
};

/* Does nothing for NULL, or for a weight of 0. */
void live_add(const void *block, const struct draw *draw);

/* Call it before the block is freed. Returns what it was added with, but for the caller. */
struct draw live_remove(const void *block);

/* Anonymous memory was mapped. That may wake the meter, and is never part of the estimate. */
void live_note_mapping(size_t length);

void live_after_fork(void);

#endif
