/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* The sampled blocks that are still allocated, each with the bytes that it stands for. */
#ifndef PRELOAD_SAMPLES_H
#define PRELOAD_SAMPLES_H

#include <stdbool.h>
#include <stdint.h>

#include "compiler.h"

#define FILTER_BITS	16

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

/* False if there is no memory for it. */
bool samples_add(const void *block, uint64_t weight);

/* Returns the block's weight, or 0 if it was no sample. */
uint64_t samples_remove(const void *block);

#endif
