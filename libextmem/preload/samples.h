/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* The table of samples, by the address of their block. */
#ifndef PRELOAD_SAMPLES_H
#define PRELOAD_SAMPLES_H

#include <extmem/samples.h>

#include "compiler.h"

#define FILTER_BITS	16

extern struct extmem_samples samples HIDDEN;

/* How many samples hash to each entry. A count that reaches 255 stays there. */
extern uint8_t samples_filter[1 << FILTER_BITS] HIDDEN;

static inline uint8_t *samples_filter_entry(const void *block)
{
	return &samples_filter[(uint32_t)(uintptr_t)block * 0x9e3779b1U >> (32 - FILTER_BITS)];
}

/*
 * Only the owner of a block adds or removes it, so the program's own synchronization
 * orders this read after the write that matters.
 */
static inline bool samples_may_hold(const void *block)
{
	return *samples_filter_entry(block);
}

/* Returns a sample for the caller to fill, or NULL if there is no memory for it. */
struct extmem_sample *samples_add(const void *block);

/* Returns the block's sample and sets *@key, or returns NULL. */
struct extmem_sample *samples_find(const void *block, uintptr_t **key);
void samples_remove(const void *block, uintptr_t *key);

#endif
