// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/*
 * The bytes that a thread allocates are cut into stretches of 256 KiB, and one byte of
 * each stretch is chosen at random. The block that holds it stands for the whole stretch.
 * Every byte has the same chance, so the estimate has no bias, whatever the pattern of
 * sizes and however short the thread's life. A large block stands for itself exactly, and
 * is no part of any stretch.
 */
#include <errno.h>

#include <extmem/samples.h>

#include "sampler.h"

#define STRETCH_BITS	18
#define STRETCH		((size_t)1 << STRETCH_BITS)
/* A countdown is never more than this, so no larger block can slip past it. */
#define LARGEST_SMALL	(EXTMEM_LARGE_BLOCK - 1)

/* A program may link a runtime and never start it, so the hurry comes to an end. */
#define HURRIED_STRIDE	512
#define HURRIED_POLLS	20000

THREAD_LOCAL struct sampler sampler;

static sampler_poller poller;
static int hurried_polls;

/* SplitMix64 */
static size_t random_offset(void)
{
	uint64_t bits = sampler.random += 0x9e3779b97f4a7c15ULL;

	bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9ULL;
	bits = (bits ^ bits >> 27) * 0x94d049bb133111ebULL;
	return bits >> (64 - STRETCH_BITS);
}

/* A new thread often gets the address of one that has ended, hence the count. */
static size_t first_distance(void)
{
	static unsigned int threads;
	uint64_t number = __atomic_add_fetch(&threads, 1, __ATOMIC_RELAXED);

	sampler.random = (uintptr_t)&sampler ^ number << 40;
	sampler.offset = random_offset();
	return sampler.offset;
}

static size_t distance_between_samples(void)
{
	size_t rest_of_stretch = STRETCH - sampler.offset;

	sampler.offset = random_offset();
	return rest_of_stretch + sampler.offset;
}

static size_t get_distance(void)
{
	return sampler.countdown + sampler.beyond;
}

static void set_distance(size_t distance)
{
	bool hurried = __atomic_load_n(&hurried_polls, __ATOMIC_RELAXED) > 0;
	size_t stride = hurried ? HURRIED_STRIDE : LARGEST_SMALL;

	sampler.countdown = distance < stride ? distance : stride;
	sampler.beyond = distance - sampler.countdown;
}

struct draw sampler_weigh(size_t size, const void *caller)
{
	size_t distance = sampler.random ? get_distance() + size : first_distance();
	struct draw draw = { .caller = sampler.outer ?: caller };

	if (size > LARGEST_SMALL) {
		draw.weight = size;
		sampler.nr_large++;
	} else {
		draw.size = size;
		draw.offset = distance;
		for (; distance < size; distance += distance_between_samples())
			draw.weight += STRETCH;
		distance -= size;
	}
	set_distance(distance);
	sampler_poll();
	sampler.outer = NULL;
	draw.counted = draw.weight && live_counts(draw.caller);
	return draw;
}

void sampler_add(const void *block, size_t size, const void *caller)
{
	struct draw draw = sampler_weigh(size, caller);

	live_add(block, &draw);
}

void sampler_poll(void)
{
	sampler_poller poll = __atomic_load_n(&poller, __ATOMIC_RELAXED);
	int saved_errno;

	/* Whoever takes the function is its only caller, until it is put back. */
	if (!poll || !__atomic_compare_exchange_n(&poller, &poll, NULL, false, __ATOMIC_ACQUIRE,
						  __ATOMIC_RELAXED))
		return;
	saved_errno = errno;
	if (poll()) {
		__atomic_store_n(&hurried_polls, 0, __ATOMIC_RELAXED);
	} else {
		if (__atomic_load_n(&hurried_polls, __ATOMIC_RELAXED) > 0)
			__atomic_sub_fetch(&hurried_polls, 1, __ATOMIC_RELAXED);
		__atomic_store_n(&poller, poll, __ATOMIC_RELEASE);
	}
	errno = saved_errno;
}

void sampler_poll_until(sampler_poller poll)
{
	__atomic_store_n(&hurried_polls, HURRIED_POLLS, __ATOMIC_RELAXED);
	__atomic_store_n(&poller, poll, __ATOMIC_RELEASE);
	set_distance(get_distance());
}
