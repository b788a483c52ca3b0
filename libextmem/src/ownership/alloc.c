// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/* Counted allocation. A block's charge lies directly before it. */
#include <stdlib.h>
#include <string.h>

#include "../base/os.h"
#include "../core/charge.h"
#include "ownership.h"

#define LINGER_NS	(SEC / 4)
#define MIN_LATER_BYTES	(4 * KiB)

/* Before an aligned block. In the usual place, a record that leads to what malloc() gave. */
struct aligned_header {
	struct extmem_charge charge;
	struct extmem_charge base;
};

static struct {
	pthread_mutex_t lock;
	pthread_cond_t changed;	/* see start_thread() */
	bool has_cond;
	void *blocks;		/* linked through their first word */
	bool running;
	bool freeing;		/* the thread has a block in hand */
} later = { .lock = PTHREAD_MUTEX_INITIALIZER };

static struct extmem_charge *header_of(void *block)
{
	return (struct extmem_charge *)block - 1;
}

static struct extmem_charge *charge_of(void *block)
{
	return header_of(block) - extmem_has_record(header_of(block));
}

static void *no_memory(void *base)
{
	free(base);
	errno = ENOMEM;
	return NULL;
}

void *extmem_malloc_slow(struct extmem_charge *header, struct extmem_type *type, size_t size)
{
	if (!header)
		return NULL;
	*header = (struct extmem_charge){ 0 };
	return extmem_set(header, type, size) < 0 ? no_memory(header) : header + 1;
}

void *extmem_calloc(struct extmem_type *type, size_t count, size_t size)
{
	if (__builtin_mul_overflow(count, size, &size) || size > EXTMEM_MAX_BYTES)
		return no_memory(NULL);
	return extmem_malloc_slow(calloc(1, sizeof(struct extmem_charge) + size), type, size);
}

void *extmem_aligned_alloc(struct extmem_type *type, size_t alignment, size_t size)
{
	struct aligned_header *header;
	void *base;

	if (!alignment || !powerof2(alignment)) {
		errno = EINVAL;
		return NULL;
	}
	alignment = MAX(alignment, sizeof(*header));
	if (size > EXTMEM_MAX_BYTES || alignment > EXTMEM_MAX_BYTES ||
	    posix_memalign(&base, alignment, alignment + size))
		return no_memory(NULL);
	header = (struct aligned_header *)((char *)base + alignment) - 1;
	*header = (struct aligned_header){ .base.word = (uintptr_t)base };
	return extmem_set(&header->charge, type, size) < 0 ? no_memory(base) : header + 1;
}

static void *realloc_aligned(struct extmem_type *type, void *block, size_t size)
{
	void *copy = extmem_malloc(type, size);

	if (copy) {
		memcpy(copy, block, MIN(size, charge_of(block)->word & WORD_BYTES));
		extmem_free(block);
	}
	return copy;
}

void *extmem_realloc(struct extmem_type *type, void *block, size_t size)
{
	struct extmem_charge *header;

	if (!block)
		return extmem_malloc(type, size);
	if (size > EXTMEM_MAX_BYTES || !extmem_heap_state(type->heap))
		return no_memory(NULL);
	if (extmem_has_record(header_of(block)))
		return realloc_aligned(type, block, size);

	header = realloc(header_of(block), sizeof(*header) + size);
	if (!header)
		return NULL;
	/* The heap has only just ended, and the old block is gone: hand over an uncounted one. */
	if (extmem_set(header, type, size) < 0)
		extmem_release(header);
	return header + 1;
}

void extmem_free_slow(void *block)
{
	struct extmem_charge *header = header_of(block);
	void *base = extmem_has_record(header) ? (void *)extmem_record(header) : header;

	extmem_release(charge_of(block));
	free(base);
}

/* Called and returns with the lock, which it drops while it frees. */
static void free_first(void)
{
	void *block = later.blocks;

	STORE(later.blocks, *(void **)block);
	pthread_mutex_unlock(&later.lock);
	extmem_free(block);
	pthread_mutex_lock(&later.lock);
}

/* Under the lock. */
static bool await_block(void)
{
	struct timespec end = extmem_timespec(extmem_now() + LINGER_NS);

	while (!later.blocks)
		if (pthread_cond_timedwait(&later.changed, &later.lock, &end))
			break;
	return later.blocks;
}

/* It ends when it is idle, or it would keep alive a process whose own threads have ended. */
static void *free_thread(void *unused __attribute__((unused)))
{
	pthread_setname_np(pthread_self(), "extmem-free");
	pthread_mutex_lock(&later.lock);
	while (await_block()) {
		later.freeing = true;
		free_first();
		later.freeing = false;
		pthread_cond_broadcast(&later.changed);
	}
	STORE(later.running, false);
	pthread_mutex_unlock(&later.lock);
	return NULL;
}

void extmem_frees_lock(void)
{
	pthread_mutex_lock(&later.lock);
}

void extmem_frees_unlock(void)
{
	pthread_mutex_unlock(&later.lock);
}

void extmem_frees_forked(void)
{
	STORE(later.running, false);
	later.freeing = false;
	later.has_cond = false;
}

/* Under the lock. No static initializer gives a condition the monotonic clock. */
static void start_thread(void)
{
	pthread_condattr_t attr;
	pthread_t thread;

	if (!later.has_cond) {
		pthread_condattr_init(&attr);
		pthread_condattr_setclock(&attr, CLOCK_MONOTONIC);
		pthread_cond_init(&later.changed, &attr);
		pthread_condattr_destroy(&attr);
		later.has_cond = true;
	}
	if (extmem_thread_start(&thread, free_thread, NULL))
		return;
	pthread_detach(thread);
	STORE(later.running, true);
}

void extmem_free_later(void *block)
{
	if (!block || (charge_of(block)->word & WORD_BYTES) < MIN_LATER_BYTES) {
		extmem_free(block);
		return;
	}
	extmem_frees_lock();
	if (!later.running)
		start_thread();
	*(void **)block = later.blocks;
	STORE(later.blocks, block);
	if (later.running)
		pthread_cond_broadcast(&later.changed);
	else
		free_first();
	extmem_frees_unlock();
}

void extmem_frees_drain(void)
{
	if (!LOAD(later.running) && !LOAD(later.blocks))
		return;
	extmem_frees_lock();
	while (later.blocks)
		free_first();
	while (later.freeing && !later.blocks)
		pthread_cond_wait(&later.changed, &later.lock);
	extmem_frees_unlock();
}
