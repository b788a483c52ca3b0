// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/*
 * A hash table in levels, each four times the size of the one before. A block has one
 * bucket in each level, and takes the first free slot among them. Nothing ever moves, so
 * a slot is claimed by one compare-and-swap, and a fork at any moment leaves a valid table.
 * A level is mapped when it is first needed: 16 KiB serve 100 MiB of blocks or so.
 */
#include <errno.h>
#include <stddef.h>
#include <sys/mman.h>

#include "next.h"
#include "samples.h"

#define SLOTS		8
#define FIRST_BITS	7
#define LEVELS		9

struct bucket {
	uintptr_t keys[SLOTS];
	uint64_t weights[SLOTS];
} __attribute__((aligned(64)));

uint8_t samples_filter[1 << FILTER_BITS];

static struct bucket first_level[1 << FIRST_BITS];
static struct bucket *levels[LEVELS] = { first_level };

/* A leak checker would take the address itself for a reference to the block. */
static uintptr_t key_of(const void *block)
{
	return ~(uintptr_t)block;
}

static unsigned int bits_of(int level)
{
	return FIRST_BITS + 2 * level;
}

/* NULL if the level is not mapped. */
static struct bucket *bucket_of(uintptr_t key, int level)
{
	struct bucket *buckets = __atomic_load_n(&levels[level], __ATOMIC_ACQUIRE);

	return buckets ? &buckets[key * 0x9e3779b97f4a7c15ULL >> (64 - bits_of(level))] : NULL;
}

static bool map_level(int level)
{
	size_t size = sizeof(struct bucket) << bits_of(level);
	struct bucket *none = NULL, *buckets;
	int saved_errno = errno;

	buckets = next.mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (buckets != MAP_FAILED &&
	    !__atomic_compare_exchange_n(&levels[level], &none, buckets, false, __ATOMIC_RELEASE,
					 __ATOMIC_RELAXED))
		munmap(buckets, size);
	errno = saved_errno;
	return buckets != MAP_FAILED;
}

static void adjust_filter(const void *block, int change)
{
	uint8_t *entry = samples_filter_entry(block);
	uint8_t count = __atomic_load_n(entry, __ATOMIC_RELAXED);

	while (count != UINT8_MAX &&
	       !__atomic_compare_exchange_n(entry, &count, count + change, true, __ATOMIC_RELAXED,
					    __ATOMIC_RELAXED))
		;
}

static bool claim_slot(struct bucket *bucket, uintptr_t key, uint64_t weight)
{
	for (int i = 0; i < SLOTS; i++) {
		uintptr_t vacant = 0;

		/* Pairs with the release in vacate_slot(). */
		if (!__atomic_load_n(&bucket->keys[i], __ATOMIC_RELAXED) &&
		    __atomic_compare_exchange_n(&bucket->keys[i], &vacant, key, false,
						__ATOMIC_ACQUIRE, __ATOMIC_RELAXED)) {
			bucket->weights[i] = weight;
			return true;
		}
	}
	return false;
}

static uint64_t vacate_slot(struct bucket *bucket, uintptr_t key)
{
	for (int i = 0; i < SLOTS; i++) {
		if (__atomic_load_n(&bucket->keys[i], __ATOMIC_RELAXED) == key) {
			uint64_t weight = bucket->weights[i];

			__atomic_store_n(&bucket->keys[i], 0, __ATOMIC_RELEASE);
			return weight;
		}
	}
	return 0;
}

bool samples_add(const void *block, uint64_t weight)
{
	uintptr_t key = key_of(block);

	for (int level = 0; level < LEVELS; level++) {
		if (!bucket_of(key, level) && !map_level(level))
			break;
		if (claim_slot(bucket_of(key, level), key, weight)) {
			adjust_filter(block, 1);
			return true;
		}
	}
	return false;
}

uint64_t samples_remove(const void *block)
{
	uintptr_t key = key_of(block);

	for (int level = 0; level < LEVELS; level++) {
		struct bucket *bucket = bucket_of(key, level);
		uint64_t weight;

		if (!bucket)
			break;
		weight = vacate_slot(bucket, key);
		if (weight) {
			adjust_filter(block, -1);
			return weight;
		}
	}
	return 0;
}
