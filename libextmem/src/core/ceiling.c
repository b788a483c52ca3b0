// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
#include "../base/settings.h"
#include "state.h"

/* With less than this to give back, a heap is not woken to look at the limits. */
#define WORTH_WAKING	(4 * MiB)
/* The inline path passes on any charge this large, so that its size is noted. */
#define NOTED_CHARGE	(4 * MiB)
#define MAX_PEERS	16

static uint64_t module_share(struct extmem_state *state)
{
	return state->ceiling.reading.registered ? LOAD(extmem_state_page(state)->ceiling) : 0;
}

static uint64_t share(struct extmem_state *state)
{
	uint64_t given = module_share(state);

	return MAX(given, state->ceiling.own_share) ?: MAX_TOTAL;
}

/* The page shows the largest charge of this cycle and the one before. */
void extmem_ceiling_note_charge(struct extmem_state *state, uint64_t bytes)
{
	struct extmem_page *page = extmem_state_page(state);

	if (bytes > LOAD(state->ceiling.largest_charge))
		STORE(state->ceiling.largest_charge, bytes);
	if (bytes > LOAD(page->step))
		STORE(page->step, bytes);
}

/* A second collection with no growth since the first says nothing of the sizes to come. */
void extmem_ceiling_collected(struct extmem_state *state)
{
	state->ceiling.knows_unreported = false;
	if (state->cycle.before <= state->cycle.floor)
		return;
	STORE(extmem_state_page(state)->step, LOAD(state->ceiling.largest_charge));
	STORE(state->ceiling.largest_charge, 0);
}

/*
 * Each heap can take one more step before it looks again. The files do not show how many
 * there are, so the rest of the limit is taken to be filled by heaps like this one.
 */
static uint64_t margin(struct extmem_state *state, const struct extmem_reading *reading,
		       uint64_t total)
{
	uint64_t step = LOAD(extmem_state_page(state)->step);

	/* What is charged need not be in this machine's memory at all. */
	step = MIN(step, reading->resident);
	if (!step)
		return 0;
	return step * MIN(1 + (reading->others + step / 2) / MAX(total, step), MAX_PEERS);
}

/* What the process has grown by since the last collection, and not reported. */
static uint64_t unreported_growth(struct extmem_ceiling *ceiling,
				  const struct extmem_reading *reading, uint64_t total)
{
	uint64_t unreported = minus(reading->resident, total);

	if (!ceiling->knows_unreported)
		ceiling->unreported = unreported;
	ceiling->knows_unreported = reading->resident;
	return minus(unreported, ceiling->unreported);
}

/*
 * A heap that reports a part of its sizes has to look after less reported growth. So the
 * stride starts small, and doubles for as long as the process grows by less than a step.
 */
static uint64_t next_stride(const struct extmem_ceiling *ceiling,
			    const struct extmem_reading *reading)
{
	uint64_t grown = minus(reading->resident, ceiling->reading.resident);
	uint64_t stride = ceiling->reading.step;

	if (!reading->resident)
		return reading->step;
	if (!ceiling->reading.resident)
		return GRAIN;
	stride = grown > reading->step ? stride * reading->step / grown : 2 * stride;
	return MIN(MAX(stride, GRAIN), reading->step);
}

/*
 * Everyone who shares the room sees it shrink as the others grow. So if each lets
 * itself grow to twice what is left, all collect before it is gone.
 */
void extmem_ceiling_take(struct extmem_state *state, const struct extmem_reading *reading,
			 uint64_t total)
{
	struct extmem_ceiling *ceiling = &state->ceiling;
	uint64_t room = minus(reading->room, margin(state, reading, total));
	uint64_t growth = minus(2 * room, unreported_growth(ceiling, reading, total));
	uint64_t own = MIN(state->pace.floor + growth, total + MIN(room, reading->max_grant));
	uint64_t stride = next_stride(ceiling, reading);

	ceiling->reading = *reading;
	ceiling->reading.step = stride;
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
	uint64_t trigger = MIN(extmem_ceiling(state), total + NOTED_CHARGE);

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
