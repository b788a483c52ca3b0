// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
#include "../base/settings.h"
#include "state.h"

/* With less than this to give back, a heap is not woken to look at the limits. */
#define WORTH_WAKING	(4 * MiB)

static uint64_t module_share(struct extmem_state *state)
{
	return state->ceiling.reading.registered ? LOAD(extmem_state_page(state)->ceiling) : 0;
}

static uint64_t share(struct extmem_state *state)
{
	uint64_t given = module_share(state);

	return MAX(given, state->ceiling.own_share) ?: MAX_TOTAL;
}

/*
 * Everyone who shares the room sees it shrink as the others grow. So if each lets
 * itself grow to twice what is left, all collect before it is gone.
 */
void extmem_ceiling_take(struct extmem_state *state, const struct extmem_reading *reading,
			 uint64_t total)
{
	struct extmem_ceiling *ceiling = &state->ceiling;
	uint64_t own = MIN(state->pace.floor + 2 * reading->room,
			   total + MIN(reading->room, reading->max_grant));

	ceiling->reading = *reading;
	ceiling->own_share = reading->max_grant ? MAX(own, 1) : 0;
	ceiling->looked_total = total;
	ceiling->wanted = LOOK_NONE;
	if (!reading->registered)
		STORE(extmem_state_page(state)->own_ceiling, ceiling->own_share);
}

void extmem_ceiling_follow_budget(struct extmem_state *state, uint64_t total)
{
	if (extmem_settings.budget)
		state->ceiling.budget =
			minus(extmem_settings.budget, minus(extmem_process_bytes(), total));
}

uint64_t extmem_ceiling(struct extmem_state *state)
{
	uint64_t least = extmem_pace_least_ceiling(&state->pace), shared = share(state);

	return MAX(least, MIN(shared, state->ceiling.budget));
}

bool extmem_ceiling_is_budget(struct extmem_state *state)
{
	return state->ceiling.budget < share(state);
}

/* The heap has grown too far on one reading, or the module has gone. */
bool extmem_ceiling_is_stale(struct extmem_state *state, uint64_t total)
{
	const struct extmem_ceiling *ceiling = &state->ceiling;

	return minus(total, ceiling->looked_total) >= ceiling->reading.step ||
	       (ceiling->reading.registered && !module_share(state));
}

/* The highest total at which nothing here needs attention. The heap is at @total. */
uint64_t extmem_ceiling_trigger(struct extmem_state *state, uint64_t total)
{
	uint64_t trigger = extmem_ceiling(state);

	trigger = MIN(trigger, state->ceiling.looked_total + state->ceiling.reading.step);
	if (extmem_settings.budget)
		trigger = MIN(trigger, total + extmem_ceiling_step(extmem_settings.budget));
	return trigger - 1;
}

/* When the limits are next due to be read by the clock, or NEVER. */
uint64_t extmem_ceiling_look_at(struct extmem_state *state)
{
	const struct extmem_reading *reading = &state->ceiling.reading;

	return reading->look_if_empty || state->tally.high_water >= WORTH_WAKING ?
	       reading->look_at : NEVER;
}

/* MAX_TOTAL if it is not known. */
uint64_t extmem_ceiling_room(struct extmem_state *state)
{
	const struct extmem_reading *reading = &state->ceiling.reading;
	uint64_t given = LOAD(extmem_state_page(state)->room);

	if (reading->registered)
		return MAX(given, reading->room);
	return reading->max_grant ? reading->room : MAX_TOTAL;
}
