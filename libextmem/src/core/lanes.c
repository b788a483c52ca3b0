// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/* Handing out lanes, and emptying them. */
#include <assert.h>

#include "state.h"

/* The key of a lane that nobody may use any more. */
#define CLOSED		UINT64_MAX

static_assert(GRAIN * LANE_BYTE == 1U << 31, "a lane has room for one grain");

static int32_t empty_word(struct extmem_state *state, const struct extmem_page_type *slot)
{
	return EXTMEM_LANE_BIAS * LANE_OBJECT + (int32_t)(slot - extmem_state_page(state)->types);
}

/* Under the lock, so that a review never finds the same bytes in both places, or in neither. */
static void flush(struct extmem_state *state, struct extmem_page_type *slot)
{
	struct extmem_lane *lane = extmem_lane_find(&state->lanes, slot);

	if (!lane)
		return;
	ATOMIC_ADD(slot->remote_bytes, extmem_lane_bytes(*lane->word));
	ATOMIC_ADD(slot->remote_objects, extmem_lane_objects(*lane->word));
	STORE(*lane->word, empty_word(state, slot));
}

static struct extmem_lane *find_free(struct extmem_state *state, struct extmem_page_type *slot)
{
	return extmem_lane_probe(&state->lanes, extmem_lane_key(slot), 0);
}

/* Under the lock. */
static void claim(struct extmem_state *state, struct extmem_page_type *slot)
{
	struct extmem_page *page = extmem_state_page(state);
	struct extmem_lane *lane = find_free(state, slot);

	if (!lane)
		return;
	STORE(lane->key, extmem_lane_key(slot));
	lane->word = &page->types[EXTMEM_LANE_SLOT(page->nr_lanes)].lane;
	STORE(*lane->word, empty_word(state, slot));
	/* Pairs with extmem_add_lanes(). */
	__atomic_store_n(&page->nr_lanes, page->nr_lanes + 1, __ATOMIC_RELEASE);
}

/* Gives this thread an empty lane for its next charges to @slot, if it can have one. */
void extmem_lane_prepare(struct extmem_state *state, struct extmem_page_type *slot)
{
	struct extmem_lane *lane = extmem_lane_find(&state->lanes, slot);

	if (lane ? LOAD(*lane->word) == empty_word(state, slot) : !find_free(state, slot))
		return;
	extmem_lock(state);
	if (lane)
		flush(state, slot);
	else
		claim(state, slot);
	extmem_unlock(state);
}

/*
 * Under the state's lock. What the lanes have counted stays in them. Each may still change
 * once, by a charge or a release that is under way.
 */
void extmem_lanes_close(struct extmem_lanes *lanes)
{
	for (int bucket = 0; bucket < LANE_BUCKETS; bucket++)
		for (int way = 0; way < LANE_WAYS; way++)
			STORE(lanes->table[bucket][way].key, CLOSED);
}
