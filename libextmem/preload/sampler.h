/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* Chooses which allocations to sample. */
#ifndef PRELOAD_SAMPLER_H
#define PRELOAD_SAMPLER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "compiler.h"
#include "live.h"

/* The thread's next sample is @countdown + @beyond bytes away. */
struct sampler {
	size_t countdown;	/* bytes that may pass before sampler_weigh() must run */
	size_t beyond;
	size_t nr_large;
	size_t offset;		/* of that sample in its stretch */
	uint64_t random;	/* 0 until the thread's first allocation */
	const void *outer;	/* see sampler_enter() */
};

extern THREAD_LOCAL struct sampler sampler HIDDEN;

/* Counts an allocation. If it returns true, sampler_weigh() must follow at once. */
static inline bool sampler_is_due(size_t size)
{
	return unlikely(__builtin_sub_overflow(sampler.countdown, size, &sampler.countdown));
}

struct draw sampler_weigh(size_t size, const void *caller);
/* The same, and live_add(), for a block that has been allocated already. */
void sampler_add(const void *block, size_t size, const void *caller);

/* A number that each allocation of this thread changes. */
static inline size_t sampler_position(void)
{
	return sampler.countdown + sampler.beyond + sampler.nr_large;
}

/* An allocation that may go through malloc() begins. A sample is then @caller's all the same. */
static inline void sampler_enter(size_t size, const void *caller)
{
	if (unlikely(size > sampler.countdown))
		sampler.outer = caller;
}

/*
 * Counts and returns a block from a function that may have called malloc() for it, as
 * libstdc++'s operator new does. If it did, the position has moved from @before and the
 * block is counted already.
 */
static inline void *sampler_count_once(size_t before, void *block, size_t size, const void *caller)
{
	if (sampler_position() == before && sampler_is_due(size))
		sampler_add(block, size, caller);
	return block;
}

typedef bool (*sampler_poller)(void);

/*
 * Calls @poll from inside allocations, on any thread, until it returns true. The calls
 * are frequent at first. @poll must not allocate.
 */
void sampler_poll_until(sampler_poller poll);
void sampler_poll(void);

#endif
