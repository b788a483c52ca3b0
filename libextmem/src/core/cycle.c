// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
#include <string.h>

#include "../base/settings.h"
#include "state.h"

#define MAX_SLACK	(64 * MiB)

/* Arms a request, or adds to the one that stands. */
void extmem_cycle_arm(struct extmem_state *state, enum extmem_kind kind, enum extmem_level level,
		      enum extmem_reason reason)
{
	struct extmem_cycle *cycle = &state->cycle;
	struct extmem_request *request = &cycle->request;

	if (cycle->phase >= PHASE_LATE || cycle->running || extmem_only_counting())
		return;
	if (cycle->phase == PHASE_IDLE) {
		memset(cycle, 0, offsetof(struct extmem_cycle, running));
		cycle->phase = PHASE_ARMED;
		cycle->waiting_from = extmem_tally_read(state, 0);
		cycle->waiting_since = extmem_now();
		request->slack = clamp(extmem_ceiling_room(state), MiB, MAX_SLACK);
		extmem_count(state, requests, 1);
		state->signal.wake_owed = true;
	}
	if (cycle->declined && reason >= EXTMEM_REASON_CEILING)
		level = EXTMEM_CRITICAL;
	request->kind = MAX(request->kind, state->pace.has_young ? kind : EXTMEM_FULL);
	request->level = MAX(request->level, level);
	request->reason = MAX(request->reason, reason);
}

static void begin(struct extmem_state *state)
{
	struct extmem_cycle *cycle = &state->cycle;

	cycle->before = extmem_tally_read(state, 0);
	cycle->floor = state->pace.floor;
	cycle->full_floor = state->pace.full_floor;
	cycle->operator_asks = cycle->heard[EXTMEM_ASK_OPERATOR];
}

void extmem_cycle_park(struct extmem_state *state)
{
	struct extmem_cycle *cycle = &state->cycle;

	extmem_cycle_arm(state, EXTMEM_FULL, EXTMEM_MODERATE, EXTMEM_REASON_PARKED);
	if (cycle->phase != PHASE_ARMED || cycle->running)
		return;
	begin(state);
	cycle->phase = PHASE_SLICING;
	cycle->done = EXTMEM_FULL;
}

/* Returns what the next call of collect is to be given. */
struct extmem_request extmem_cycle_call(struct extmem_state *state)
{
	struct extmem_cycle *cycle = &state->cycle;
	struct extmem_request *request = &cycle->request;

	request->resumed = cycle->phase == PHASE_SLICING;
	if (request->resumed)
		cycle->grown = extmem_cycle_grown(cycle);
	else
		begin(state);
	request->grown = cycle->grown;
	request->budget_ns = request->level == EXTMEM_MODERATE ? state->heap->opts.slice_ns : 0;
	cycle->done = MAX(cycle->done, request->kind);
	cycle->operator_asks = LOAD(extmem_state_page(state)->asked[EXTMEM_ASK_OPERATOR]);
	return *request;
}

/* After a call of collect, or of conservative. */
void extmem_cycle_called(struct extmem_state *state, uint64_t pause_ns, uint64_t cpu_ns)
{
	struct extmem_page_stats *stats = &extmem_state_page(state)->stats;
	struct extmem_cycle *cycle = &state->cycle;

	ATOMIC_ADD(stats->collect_ns, pause_ns);
	STORE(stats->max_pause_ns, MAX(LOAD(stats->max_pause_ns), pause_ns));
	cycle->cost_ns += cpu_ns;
	cycle->waiting_from = extmem_tally_read(state, 0);
	cycle->waiting_since = extmem_now();
	cycle->peak = cycle->waiting_from;
	cycle->running = false;
}

/* Pressure that came during a full collection is answered by it. An operator wants a later one. */
static void hear_asks(struct extmem_state *state)
{
	struct extmem_page *page = extmem_state_page(state);
	struct extmem_cycle *cycle = &state->cycle;

	for (int ask = 0; ask < __EXTMEM_ASK_COUNT; ask++) {
		uint32_t count = ask == EXTMEM_ASK_OPERATOR ? cycle->operator_asks :
							      LOAD(page->asked[ask]);

		cycle->answers_pressure |= count != cycle->heard[ask];
		cycle->heard[ask] = count;
	}
}

/* A young collection has, if it gave back most of the growth and more than the residue. */
static bool made_room(const struct extmem_pace *pace, const struct extmem_outcome *outcome)
{
	uint64_t freed = minus(outcome->before, outcome->left);

	return freed > outcome->growth / 2 && freed > pace->floor - pace->full_floor;
}

static void finish(struct extmem_state *state)
{
	struct extmem_cycle *cycle = &state->cycle;
	uint64_t total, now = extmem_now();
	struct extmem_outcome outcome = {
		.asked = cycle->request.kind,
		.kind = cycle->done,
		.at_ceiling = cycle->request.reason >= EXTMEM_REASON_CEILING,
		.freed_unseen = cycle->freed_unseen,
		.before = cycle->before,
		.growth = minus(cycle->before, cycle->floor),
		.full_growth = minus(cycle->before, cycle->full_floor),
		.cost_ns = cycle->cost_ns,
		.elapsed_ns = now - cycle->collected_at,
	};

	cycle->phase = PHASE_ENDING;
	total = extmem_tally_read(state, 0);
	outcome.left = minus(total, extmem_cycle_grown(cycle));
	extmem_swing_collected(&state->swing, outcome.growth, minus(outcome.before, outcome.left),
			       total);
	extmem_count(state, futile_collections, extmem_pace_collected(&state->pace, &outcome));
	extmem_ceiling_collected(state);
	extmem_count(state, collections, 1);
	extmem_count(state, full_collections, outcome.kind == EXTMEM_FULL);
	extmem_count(state, freed_bytes, minus(outcome.before + extmem_cycle_grown(cycle), total));
	extmem_state_flag(state, EXTMEM_HEAP_F_DECLINED, false);

	cycle->collected_at = now;
	cycle->answers_pressure = outcome.at_ceiling;
	if (outcome.kind == EXTMEM_FULL) {
		cycle->declined = false;
		hear_asks(state);
	} else {
		cycle->needs_full = outcome.at_ceiling && !made_room(&state->pace, &outcome);
	}
}

/* The asks are heard, so that they do not come straight back, but they are not served. */
static void decline(struct extmem_state *state)
{
	struct extmem_cycle *cycle = &state->cycle;
	enum extmem_reason reason = cycle->request.reason;

	cycle->phase = PHASE_ENDING;
	cycle->done = EXTMEM_YOUNG;
	cycle->answers_pressure = reason >= EXTMEM_REASON_CEILING;
	cycle->declined |= cycle->answers_pressure;
	if (reason >= EXTMEM_REASON_PRESSURE)
		hear_asks(state);
	/* The floor stays if it can, since the ceiling rests on it. */
	state->pace.excused = cycle->waiting_from;
	if (cycle->waiting_from + GRAIN > extmem_ceiling(state) &&
	    cycle->request.level == EXTMEM_CRITICAL)
		extmem_pace_rebase(&state->pace, EXTMEM_FULL, cycle->waiting_from);
	extmem_state_flag(state, EXTMEM_HEAP_F_DECLINED, true);
}

void extmem_cycle_answer(struct extmem_state *state, enum extmem_answer answer)
{
	switch (answer) {
	case EXTMEM_MORE:
		state->cycle.phase = PHASE_SLICING;
		STORE(extmem_state_page(state)->collector, 0);
		extmem_count(state, slices, 1);
		break;
	case EXTMEM_LATE:
		state->cycle.phase = PHASE_LATE;
		break;
	case EXTMEM_DECLINED:
		decline(state);
		break;
	default:
		finish(state);
	}
}

/* The runtime's own collection: it moves the floor, and may settle a request for growth. */
static void note_own(struct extmem_state *state, enum extmem_kind kind)
{
	struct extmem_cycle *cycle = &state->cycle;

	extmem_pace_rebase(&state->pace, kind, extmem_tally_read(state, 0));
	cycle->collected_at = extmem_now();
	if (cycle->phase == PHASE_ARMED && cycle->request.reason == EXTMEM_REASON_GROWTH &&
	    kind >= cycle->request.kind)
		cycle->phase = PHASE_IDLE;
}

/* For extmem_collected(). */
void extmem_cycle_collected(struct extmem_state *state, enum extmem_kind kind)
{
	struct extmem_cycle *cycle = &state->cycle;

	if (cycle->running) {
		cycle->done = MAX(cycle->done, kind);
	} else if (cycle->phase == PHASE_IDLE || cycle->phase == PHASE_ARMED) {
		note_own(state, kind);
	} else if (cycle->phase != PHASE_ENDING &&
		   (kind >= cycle->done || !state->pace.has_young)) {
		cycle->done = MAX(cycle->done, kind);
		finish(state);
	}
}

/* Never after an ordinary collection: a page costs a hundred times more to fault in again. */
bool extmem_cycle_wants_trim(struct extmem_state *state)
{
	uint64_t share = minus(extmem_ceiling(state), state->pace.floor);
	uint64_t kept = minus(state->tally.high_water, extmem_tally_read(state, 0));

	return state->cycle.answers_pressure || kept / 2 > share;
}

/* Only now does the module hear of it, since a trim is part of the answer. */
void extmem_cycle_close(struct extmem_state *state)
{
	struct extmem_cycle *cycle = &state->cycle;
	uint32_t served = 0;

	cycle->phase = PHASE_IDLE;
	for (int ask = 0; ask < __EXTMEM_ASK_COUNT; ask++)
		served += cycle->heard[ask];
	if (cycle->done == EXTMEM_FULL)
		STORE(extmem_state_page(state)->served, served);
	__atomic_store_n(&extmem_state_page(state)->collector, 0, __ATOMIC_RELEASE);
	if (cycle->needs_full)
		extmem_cycle_arm(state, EXTMEM_FULL, EXTMEM_CRITICAL, cycle->request.reason);
}
