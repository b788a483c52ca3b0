// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/*
 * A hash table in levels, each four times the size of the one before. A block has one
 * bucket in each level, and takes the first free slot among them. Nothing ever moves, so
 * a slot is claimed by one compare-and-swap, and a fork at any moment leaves a valid table.
 * A level is mapped when it is first needed; the first serves 100 MiB of blocks or so.
 */
#include <errno.h>
#include <stddef.h>
#include <sys/mman.h>

#include "libraries.h"
#include "mappings.h"
#include "next.h"
#include "samples.h"

#define SLOTS			EXTMEM_SAMPLE_SLOTS
#define LEVEL_BYTES(level)	(EXTMEM_LEVEL_KEYS(level) *					\
				 (sizeof(uintptr_t) + sizeof(struct extmem_sample)))

uint8_t samples_filter[1 << FILTER_BITS];

static uintptr_t first_level[LEVEL_BYTES(0) / sizeof(uintptr_t)] __attribute__((aligned(64)));

struct extmem_samples samples = {
	.magic = EXTMEM_SAMPLES_MAGIC,
	.self = &samples,
	.levels = { first_level },
	.libraries = libraries,
	.mappings = mappings,
};

/* A leak checker would take the address itself for a reference to the block. */
static uintptr_t key_of(const void *block)
{
	return ~(uintptr_t)block;
}

/* The bucket's first key, or NULL if the level is not mapped. */
static uintptr_t *bucket_of(uintptr_t key, int level)
{
	uintptr_t *keys = __atomic_load_n(&samples.levels[level], __ATOMIC_ACQUIRE);
	uint64_t bucket = key * 0x9e3779b97f4a7c15ULL >> (64 - EXTMEM_LEVEL_BITS(level));

	return keys ? &keys[bucket * SLOTS] : NULL;
}

static struct extmem_sample *sample_of(const uintptr_t *key, int level)
{
	uintptr_t *keys = samples.levels[level];

	return (void *)((char *)keys + extmem_sample_offset(level, key - keys));
}

static bool map_level(int level)
{
	size_t size = LEVEL_BYTES(level);
	uintptr_t *none = NULL, *keys;
	int saved_errno = errno;

	keys = next.mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (keys != MAP_FAILED &&
	    !__atomic_compare_exchange_n(&samples.levels[level], &none, keys, false,
					 __ATOMIC_RELEASE, __ATOMIC_RELAXED))
		next.munmap(keys, size);
	errno = saved_errno;
	return keys != MAP_FAILED;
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

static uintptr_t *claim_slot(uintptr_t *bucket, uintptr_t key)
{
	for (uintptr_t *slot = bucket; slot < bucket + SLOTS; slot++) {
		uintptr_t vacant = 0;

		/* Pairs with the release in samples_remove(). */
		if (!__atomic_load_n(slot, __ATOMIC_RELAXED) &&
		    __atomic_compare_exchange_n(slot, &vacant, key, false, __ATOMIC_ACQUIRE,
						__ATOMIC_RELAXED))
			return slot;
	}
	return NULL;
}

struct extmem_sample *samples_add(const void *block)
{
	uintptr_t key = key_of(block), *slot;

	for (int level = 0; level < EXTMEM_SAMPLE_LEVELS; level++) {
		if (!bucket_of(key, level) && !map_level(level))
			break;
		slot = claim_slot(bucket_of(key, level), key);
		if (slot) {
			adjust_filter(block, 1);
			return sample_of(slot, level);
		}
	}
	return NULL;
}

struct extmem_sample *samples_find(const void *block, uintptr_t **key)
{
	for (int level = 0; level < EXTMEM_SAMPLE_LEVELS; level++) {
		uintptr_t *bucket = bucket_of(key_of(block), level);

		if (!bucket)
			break;
		for (*key = bucket; *key < bucket + SLOTS; ++*key)
			if (__atomic_load_n(*key, __ATOMIC_RELAXED) == key_of(block))
				return sample_of(*key, level);
	}
	return NULL;
}

void samples_remove(const void *block, uintptr_t *key)
{
	__atomic_store_n(key, 0, __ATOMIC_RELEASE);
	adjust_filter(block, -1);
}
