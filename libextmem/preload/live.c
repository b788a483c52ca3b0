// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
#include <errno.h>

#include <extmem/preload.h>

#include "live.h"
#include "samples.h"

/* A sample's era is kept above its weight. */
#define ERA_SHIFT	56
#define WEIGHT_MASK	(((uint64_t)1 << ERA_SHIFT) - 1)

EXPORTED struct extmem_preload extmem_preload = {
	.size = sizeof(extmem_preload),
	.wake_above = INT64_MAX,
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

static uint64_t era(void)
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

void live_add(const void *block, uint64_t weight)
{
	if (!block || !weight)
		return;
	/* An earlier block here may have been freed behind our back, as by sdallocx(). */
	if (samples_may_hold(block))
		live_remove(block);
	if (!samples_add(block, weight | era() << ERA_SHIFT))
		return;
	__atomic_add_fetch(&extmem_preload.recent, weight, __ATOMIC_RELAXED);
	wake_if_above(__atomic_add_fetch(&extmem_preload.live, weight, __ATOMIC_RELAXED));
}

uint64_t live_remove(const void *block)
{
	uint64_t sample = samples_remove(block), weight = sample & WEIGHT_MASK;

	if (!weight)
		return 0;
	__atomic_sub_fetch(&extmem_preload.live, weight, __ATOMIC_RELAXED);
	if (sample >> ERA_SHIFT == era())
		__atomic_sub_fetch(&extmem_preload.recent, weight, __ATOMIC_RELAXED);
	return weight;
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
	mapped_under = INT64_MAX;
}
