// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/*
 * The malloc family. malloc(), realloc() and free() are nearly all of a program's calls,
 * so each is a few instructions and a jump, with the rest of its work out of line.
 */
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>

#include "next.h"
#include "sampler.h"
#include "samples.h"

static NOINLINE void *malloc_due(size_t size, const void *caller)
{
	struct draw draw = sampler_weigh(size, caller);
	void *block = next.malloc(size);

	live_add(block, &draw);
	return block;
}

EXPORTED void *malloc(size_t size)
{
	if (sampler_is_due(size))
		return malloc_due(size, CALLER);
	return next.malloc(size);
}

static NOINLINE void free_sample(void *block)
{
	live_remove(block);
	next.free(block);
}

EXPORTED void free(void *ptr)
{
	if (unlikely(samples_may_hold(ptr)))
		free_sample(ptr);
	else
		next.free(ptr);
}

static NOINLINE void *realloc_sample(void *old, size_t size, const void *caller, bool due)
{
	struct draw draw = due ? sampler_weigh(size, caller) : (struct draw){ 0 };
	struct draw before = old && samples_may_hold(old) ? live_remove(old) : (struct draw){ 0 };
	void *block = next.realloc(old, size);

	before.caller = caller;
	/* A failure leaves the old block, but a size of 0 has freed it. */
	if (!block && size)
		live_add(old, &before);
	else
		live_add(block, &draw);
	return block;
}

EXPORTED void *realloc(void *ptr, size_t size)
{
	if (sampler_is_due(size))
		return realloc_sample(ptr, size, CALLER, true);
	/* Lua and others allocate through realloc(NULL), which this does in fewer steps. */
	if (!ptr)
		return next.malloc(size);
	if (unlikely(samples_may_hold(ptr)))
		return realloc_sample(ptr, size, CALLER, false);
	return next.realloc(ptr, size);
}

/* This calls whichever realloc() comes first in the process, as glibc's does. */
EXPORTED void *reallocarray(void *ptr, size_t nmemb, size_t size)
{
	size_t bytes;

	if (__builtin_mul_overflow(nmemb, size, &bytes)) {
		errno = ENOMEM;
		return NULL;
	}
	return realloc(ptr, bytes);
}

#define CHAIN(function, bytes, ...) ({								\
	bool ready = next_is_ready();								\
	size_t before = sampler_position();							\
												\
	ready ? sampler_count_once(before, next.function(__VA_ARGS__), bytes, CALLER) : NULL;	\
})

/* If the product overflows, there is no block to count. */
EXPORTED void *calloc(size_t nmemb, size_t size)
{
	return CHAIN(calloc, nmemb * size, nmemb, size);
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size)
{
	return CHAIN(aligned_alloc, size, alignment, size);
}

EXPORTED void *memalign(size_t alignment, size_t size)
{
	return CHAIN(memalign, size, alignment, size);
}

EXPORTED void *valloc(size_t size)
{
	return CHAIN(valloc, size, size);
}

EXPORTED void *pvalloc(size_t size)
{
	return next_is_ready() && next.pvalloc ? CHAIN(pvalloc, size, size) : valloc(size);
}

EXPORTED int posix_memalign(void **memptr, size_t alignment, size_t size)
{
	size_t before = sampler_position();
	int error = next_is_ready() ? next.posix_memalign(memptr, alignment, size) : ENOMEM;

	if (!error)
		sampler_count_once(before, *memptr, size, CALLER);
	return error;
}
