// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
#include <errno.h>

#include <extmem/preload.h>

#include "libraries.h"
#include "live.h"
#include "origin.h"
#include "samples.h"

EXPORTED struct extmem_preload extmem_preload = {
	.size = sizeof(extmem_preload),
	.wake_above = INT64_MAX,
	.samples = &samples,
	.give_line = origin_give_line,
};

/*
 * The estimate as it was at the first mapping under the mark @mapped_under, plus all that was
 * mapped since. It does not follow the estimate, because the allocator behind us may map the
 * very bytes that are sampled. A race here only moves a wake-up.
 */
static int64_t with_mappings, mapped_under = INT64_MAX;

static void wake_if_above(int64_t bytes)
{
	int64_t mark = __atomic_load_n(&extmem_preload.wake_above, __ATOMIC_RELAXED);
	void (*wake)(void);
	int saved_errno;

	/* Pairs with the library's release, which follows its write of the function. */
	do {
		if (bytes <= mark)
			return;
	} while (!__atomic_compare_exchange_n(&extmem_preload.wake_above, &mark, INT64_MAX, true,
					      __ATOMIC_ACQUIRE, __ATOMIC_RELAXED));
	__atomic_store_n(&mapped_under, INT64_MAX, __ATOMIC_RELAXED);
	wake = __atomic_load_n(&extmem_preload.wake, __ATOMIC_RELAXED);
	saved_errno = errno;
	if (wake)
		wake();
	errno = saved_errno;
}

static uint8_t era(void)
{
	return __atomic_load_n(&extmem_preload.era, __ATOMIC_RELAXED);
}

bool live_counts(const void *caller)
{
	typeof(extmem_preload.counts) counts;
	int saved_errno;
	bool answer;

	counts = __atomic_load_n(&extmem_preload.counts, __ATOMIC_ACQUIRE);
	if (!counts)
		return true;
	saved_errno = errno;
	answer = counts(caller);
	errno = saved_errno;
	return answer;
}

/* Returns the new estimate. */
static int64_t count(const struct extmem_sample *sample, int64_t change)
{
	__atomic_add_fetch(&libraries[sample->library].allocated, change, __ATOMIC_RELAXED);
	if (sample->era == era())
		__atomic_add_fetch(&extmem_preload.recent, change, __ATOMIC_RELAXED);
	return __atomic_add_fetch(&extmem_preload.live, change, __ATOMIC_RELAXED);
}

void live_add(const void *block, const struct draw *draw)
{
	struct extmem_sample *sample;

	if (!block || !draw->weight)
		return;
	/* An earlier block here may have been freed behind our back, as by sdallocx(). */
	if (samples_may_hold(block))
		live_remove(block);
	sample = samples_add(block);
	if (!sample)
		return;
	sample->weight = draw->weight;
	sample->size = draw->size;
	sample->offset = draw->offset;
	sample->counted = draw->counted;
	sample->era = era();
	origin_note(sample, draw->caller);
	if (draw->counted)
		wake_if_above(count(sample, draw->weight));
}

struct draw live_remove(const void *block)
{
	uintptr_t *key;
	struct extmem_sample *sample = samples_find(block, &key);
	struct draw draw = { 0 };

	if (!sample)
		return draw;
	draw = (struct draw){ sample->weight, NULL, sample->size, sample->offset, sample->counted };
	if (sample->counted)
		count(sample, -sample->weight);
	__atomic_store_n(&sample->awaits_line, false, __ATOMIC_RELAXED);
	samples_remove(block, key);
	return draw;
}

void live_note_mapping(size_t length)
{
	int64_t mark = __atomic_load_n(&extmem_preload.wake_above, __ATOMIC_RELAXED);
	int64_t live = __atomic_load_n(&extmem_preload.live, __ATOMIC_RELAXED);

	if (mark == INT64_MAX)
		return;
	if (__atomic_exchange_n(&mapped_under, mark, __ATOMIC_RELAXED) != mark)
		__atomic_store_n(&with_mappings, live, __ATOMIC_RELAXED);
	wake_if_above(__atomic_add_fetch(&with_mappings, length, __ATOMIC_RELAXED));
}

void live_after_fork(void)
{
	extmem_preload.wake_above = INT64_MAX;
	extmem_preload.counts = NULL;
	extmem_preload.maps = NULL;
	extmem_preload.locate = NULL;
	mapped_under = INT64_MAX;
}
