/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/*
 * Lanes let threads other than the holder count small charges with plain stores, each on a
 * cache line of its own. <linux/extmem.h> has their format.
 *
 * A lane belongs to one thread and one type until the heap ends. A thread is known by its
 * thread pointer, so one that gets the stack of an ended thread gets its lanes too. A thread
 * that finds no lane free adds to remote_bytes and remote_objects atomically.
 */
#ifndef EXTMEM_CORE_LANES_H
#define EXTMEM_CORE_LANES_H

#include "decode.h"
#include "tally.h"

#define LANE_BUCKETS	8
#define LANE_WAYS	(EXTMEM_PAGE_LANES / LANE_BUCKETS)

#define LANE_OBJECT	(1 << EXTMEM_LANE_OBJECTS_SHIFT)
#define LANE_BYTE	(1 << EXTMEM_LANE_BYTES_SHIFT)
#define LANE_OBJECTS	(LANE_BYTE - LANE_OBJECT)

/* Written under the state's lock. */
struct extmem_lane {
	uint64_t key;	/* 0 if it is free, as all are in a forked child */
	__s32 *word;	/* in the page */
};

struct extmem_lanes {
	struct extmem_lane table[LANE_BUCKETS][LANE_WAYS];
};

static inline uint64_t extmem_lane_key(const void *slot)
{
	/* The top 12 bits of an address are clear, and take the slot's place in its page. */
	return (uintptr_t)__builtin_thread_pointer() | (uint64_t)(uintptr_t)slot << 52;
}

/* The first lane in @key's bucket that has the key @wanted, or NULL. */
static inline struct extmem_lane *extmem_lane_probe(struct extmem_lanes *lanes, uint64_t key,
						    uint64_t wanted)
{
	struct extmem_lane *bucket = lanes->table[hash_bits(key, __builtin_ctz(LANE_BUCKETS))];

#pragma GCC unroll 4
	for (int way = 0; way < LANE_WAYS; way++)
		if (likely(LOAD(bucket[way].key) == wanted))
			return &bucket[way];
	return NULL;
}

/* This thread's lane for @slot, or NULL. */
static inline struct extmem_lane *extmem_lane_find(struct extmem_lanes *lanes, const void *slot)
{
	uint64_t key = extmem_lane_key(slot);

	return extmem_lane_probe(lanes, key, key);
}

/* Counts one more object, unless that would take the lane to @limit, which is at most GRAIN. */
static inline bool extmem_lane_add(struct extmem_lane *lane, uint64_t bytes, int64_t limit)
{
	int64_t word;

	if (bytes - 1 >= GRAIN)
		return false;
	word = LOAD(*lane->word) + (int64_t)bytes * LANE_BYTE + LANE_OBJECT;
	if (!(word & LANE_OBJECTS) || word >= limit * LANE_BYTE)
		return false;
	STORE(*lane->word, word);
	return true;
}

/* Counts one object less, if the lane can show that. The heap may then be freed at once. */
static inline bool extmem_lane_take(struct extmem_lane *lane, uint64_t bytes)
{
	int64_t word = LOAD(*lane->word);

	if (bytes >= GRAIN || !(word & LANE_OBJECTS))
		return false;
	word -= (int64_t)bytes * LANE_BYTE + LANE_OBJECT;
	if (word != (int32_t)word)
		return false;
	/* Pairs with extmem_add_lanes(). */
	__atomic_store_n(lane->word, word, __ATOMIC_RELEASE);
	return true;
}

void extmem_lane_prepare(struct extmem_state *state, struct extmem_page_type *slot)
	__attribute__((nonnull));
void extmem_lanes_close(struct extmem_lanes *lanes);

#endif /* EXTMEM_CORE_LANES_H */
