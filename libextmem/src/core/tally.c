// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
#include <stdlib.h>

#include "decode.h"
#include "state.h"

/* gate.bytes and its bounds stay within this, well clear of the flags in a charge's word. */
#define GATE_RANGE	((int64_t)1 << 58)

/* The part of the total that is not in gate.bytes. */
static uint64_t outside_gate(struct extmem_state *state)
{
	struct extmem_page *page = extmem_state_page(state);
	unsigned int nr_types = extmem_page_nr_types(page);
	uint64_t bytes = state->tally.carried;

	for (unsigned int i = 0; i < nr_types; i++) {
		int64_t remote = LOAD(page->types[i].remote_bytes);

		STORE(state->tally.remote_seen[i], remote);
		if (!page->types[i].flags)
			bytes += remote;
	}
	/* An uncounted type gets no lane. */
	for (unsigned int i = 0; i < page->nr_lanes; i++)
		bytes += extmem_lane_bytes(LOAD(page->types[EXTMEM_LANE_SLOT(i)].lane));
	return bytes;
}

/* Returns the total, and moves every floor and peak to it. It was just @released higher. */
uint64_t extmem_tally_read(struct extmem_state *state, uint64_t released)
{
	struct extmem_page_stats *stats = &extmem_state_page(state)->stats;
	struct extmem_tally *tally = &state->tally;
	int64_t sum = outside_gate(state) + LOAD(state->gate.bytes);
	uint64_t total = MAX(sum, 0), high = total + released;

	extmem_pace_follow(&state->pace, total);
	if (!extmem_cycle_begun(&state->cycle))
		extmem_swing_follow(&state->swing, high, total);
	state->ceiling.looked_total = MIN(state->ceiling.looked_total, total);
	state->cycle.peak = MAX(state->cycle.peak, high);
	tally->rising = !released && (tally->rising || total > tally->high_water);
	tally->high_water = MAX(tally->high_water, high);
	if (high > LOAD(stats->peak_bytes))
		STORE(stats->peak_bytes, high);
	return total;
}

/* What gate.bytes is when the heap's total is @total. */
static int64_t in_gate(struct extmem_state *state, uint64_t total)
{
	int64_t value = total - outside_gate(state);

	return MAX(MIN(value, GATE_RANGE), -GATE_RANGE);
}

/* If the holder charges what other threads release, gate.bytes grows for ever. */
static void carry_over(struct extmem_state *state)
{
	if (extmem_holds(state) && llabs(state->gate.bytes) > GATE_RANGE / 2) {
		state->tally.carried += state->gate.bytes;
		STORE(state->gate.bytes, 0);
	}
}

/*
 * The peak is exact, and yet a heap that only grows, or only hovers, stays on the
 * inline paths: at a new high the first release reports, and below the high the
 * charge that reaches it does.
 */

/* Has a release report if it goes below @total. */
void extmem_tally_report_below(struct extmem_state *state, uint64_t total)
{
	carry_over(state);
	STORE(state->gate.low, state->tally.rising ? 2 * GATE_RANGE : in_gate(state, total));
}

/* Has a charge report if it goes above @trigger. The heap is at @total. */
void extmem_tally_report_above(struct extmem_state *state, uint64_t total, uint64_t trigger)
{
	STORE(state->tally.remote_step, MIN(minus(trigger, total), GRAIN));
	if (!state->tally.rising)
		trigger = MIN(trigger, state->tally.high_water);
	STORE(extmem_state_page(state)->trigger, in_gate(state, trigger));
}
