// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/* Running a collection, and learning from it. Only the holder comes here, with the lock held. */
#include <malloc.h>

#include "heap.h"

static void pause_lock(struct extmem_state *state, struct extmem_saved saved)
{
	state->running = true;
	/* The safe point that a wake would arrange is this one. */
	state->wake_owed = false;
	extmem_heap_ref(state->heap);
	extmem_unlock(state, saved);
}

/*
 * False, with no lock held, if the callback ended the heap, or if it forked and
 * this is the child. The state must then not be touched.
 */
static bool resume_lock(struct extmem_state *state, struct extmem_heap *heap)
{
	bool usable = extmem_state_live(state) && !LOAD(heap->ended);

	extmem_heap_unref(heap);
	if (usable) {
		extmem_lock(state);
		state->running = false;
	}
	return usable;
}

/* Never after an ordinary collection: a page costs a hundred times more to fault in again. */
static bool should_trim(struct extmem_state *state, uint64_t total, bool asked)
{
	uint64_t share = minus(extmem_limits_ceiling(state), state->pace.floor);

	return asked || minus(state->high_water, total) / 2 > share;
}

static bool trim(struct extmem_state *state, struct extmem_saved saved)
{
	struct extmem_heap *heap = state->heap;

	pause_lock(state, saved);
	if (heap->opts.trim)
		heap->opts.trim(heap->opts.ctx);
	else
		malloc_trim(0);
	if (!resume_lock(state, heap))
		return false;
	extmem_count(state, trims, 1);
	state->high_water = 0;
	return true;
}

/* Pressure that came during a full collection is answered by it. An operator wants a later one. */
static bool take_answered_asks(struct extmem_state *state)
{
	struct extmem_page *page = extmem_state_page(state);
	bool any = false;

	for (int ask = 0; ask < __EXTMEM_ASK_COUNT; ask++) {
		uint32_t count = ask == EXTMEM_ASK_OPERATOR ? state->cycle.operator_asks :
							      LOAD(page->asked[ask]);

		any |= count != state->answered[ask];
		state->answered[ask] = count;
	}
	return any;
}

static bool end_cycle(struct extmem_state *state, struct extmem_saved saved)
{
	bool asked = state->cycle.request.reason >= EXTMEM_REASON_CEILING;
	uint32_t served = 0;

	if (state->cycle.done == EXTMEM_FULL)
		asked |= take_answered_asks(state);
	if (should_trim(state, extmem_total(state, 0), asked) && !trim(state, saved))
		return false;
	state->cycle.phase = PHASE_IDLE;
	for (int ask = 0; ask < __EXTMEM_ASK_COUNT; ask++)
		served += state->answered[ask];
	STORE(extmem_state_page(state)->served, served);
	extmem_limits_refresh(state, extmem_total(state, 0), REFRESH_ROUTINE);
	return true;
}

static bool learn(struct extmem_state *state, struct extmem_outcome *outcome)
{
	uint64_t now = extmem_clock_ns(CLOCK_MONOTONIC);

	outcome->elapsed_ns = now - state->collected_at;
	state->collected_at = now;
	return extmem_pace_collected(&state->pace, outcome);
}

/* A young collection has, if it gave back most of the growth and more than the residue. */
static bool made_room(const struct extmem_pace *pace, const struct extmem_outcome *outcome)
{
	uint64_t freed = minus(outcome->before, outcome->left);

	return freed > outcome->growth / 2 && freed > pace->floor - pace->full_floor;
}

static bool finish(struct extmem_state *state, struct extmem_saved saved)
{
	struct extmem_cycle *cycle = &state->cycle;
	struct extmem_request request = cycle->request;
	uint64_t total = extmem_total(state, 0);
	struct extmem_outcome outcome = {
		.asked = request.kind,
		.kind = cycle->done,
		.at_ceiling = request.reason >= EXTMEM_REASON_CEILING,
		.before = cycle->before,
		.left = minus(total, extmem_cycle_grown(cycle)),
		.growth = minus(cycle->before, cycle->floor),
		.full_growth = minus(cycle->before, cycle->full_floor),
		.cost_ns = cycle->cost_ns,
	};

	extmem_count(state, futile_collections, learn(state, &outcome));
	extmem_count(state, collections, 1);
	extmem_count(state, full_collections, outcome.kind == EXTMEM_FULL);
	extmem_count(state, freed_bytes, minus(outcome.before + extmem_cycle_grown(cycle), total));
	if (!end_cycle(state, saved))
		return false;
	if (outcome.kind == EXTMEM_YOUNG && outcome.at_ceiling &&
	    !made_room(&state->pace, &outcome))
		extmem_arm(state, EXTMEM_FULL, EXTMEM_CRITICAL, request.reason);
	return true;
}

static void begin_call(struct extmem_state *state)
{
	struct extmem_cycle *cycle = &state->cycle;
	struct extmem_request *request = &cycle->request;
	uint64_t total = extmem_total(state, 0);

	request->resumed = cycle->phase == PHASE_SLICING;
	if (request->resumed)
		cycle->grown = extmem_cycle_grown(cycle);
	else
		extmem_cycle_begin(state, total);
	request->grown = cycle->grown;
	request->budget_ns = request->level == EXTMEM_MODERATE ? state->heap->opts.slice_ns : 0;
	cycle->done = MAX(cycle->done, request->kind);
	cycle->operator_asks = LOAD(extmem_state_page(state)->asked[EXTMEM_ASK_OPERATOR]);
}

void extmem_cycle_begin(struct extmem_state *state, uint64_t total)
{
	state->cycle.before = total;
	state->cycle.floor = state->pace.floor;
	state->cycle.full_floor = state->pace.full_floor;
	state->cycle.operator_asks = state->answered[EXTMEM_ASK_OPERATOR];
}

static void end_call(struct extmem_state *state, uint64_t pause_ns, uint64_t cpu_ns)
{
	struct extmem_page_stats *stats = &extmem_state_page(state)->stats;
	struct extmem_cycle *cycle = &state->cycle;

	ATOMIC_ADD(stats->collect_ns, pause_ns);
	STORE(stats->max_pause_ns, MAX(LOAD(stats->max_pause_ns), pause_ns));
	cycle->cost_ns += cpu_ns;
	cycle->waiting_from = extmem_total(state, 0);
	cycle->peak = cycle->waiting_from;
}

static bool act_on(struct extmem_state *state, enum extmem_answer answer, struct extmem_saved saved)
{
	struct extmem_cycle *cycle = &state->cycle;

	switch (answer) {
	case EXTMEM_MORE:
		cycle->phase = PHASE_SLICING;
		extmem_count(state, slices, 1);
		return true;
	case EXTMEM_LATE:
		cycle->phase = PHASE_LATE;
		cycle->late_since = extmem_clock_ns(CLOCK_MONOTONIC);
		return true;
	case EXTMEM_DECLINED:
		extmem_pace_rebase(&state->pace, EXTMEM_FULL, cycle->waiting_from);
		return end_cycle(state, saved);
	default:
		return finish(state, saved);
	}
}

/* One call of collect. Returns as resume_lock(). */
bool extmem_cycle_serve(struct extmem_state *state, struct extmem_saved saved)
{
	struct extmem_heap *heap = state->heap;
	struct extmem_request request;
	enum extmem_answer answer;
	uint64_t wall, cpu;

	begin_call(state);
	request = state->cycle.request;
	pause_lock(state, saved);

	wall = extmem_clock_ns(CLOCK_MONOTONIC);
	cpu = extmem_clock_ns(CLOCK_THREAD_CPUTIME_ID);
	answer = heap->opts.collect(heap->opts.ctx, &request);
	cpu = extmem_clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu;
	wall = extmem_clock_ns(CLOCK_MONOTONIC) - wall;
	extmem_drain_frees();

	if (!resume_lock(state, heap))
		return false;
	end_call(state, wall, cpu);
	return act_on(state, answer, saved);
}

/* The request stays armed: a conservative collection is not the one that is owed. */
bool extmem_cycle_valve(struct extmem_state *state, struct extmem_saved saved)
{
	struct extmem_heap *heap = state->heap;
	uint64_t before = extmem_total(state, 0);

	extmem_count(state, valve_firings, 1);
	extmem_count(state, valve_in_cycle, state->cycle.phase == PHASE_SLICING);
	pause_lock(state, saved);
	heap->opts.conservative(heap->opts.ctx);
	extmem_drain_frees();
	if (!resume_lock(state, heap))
		return false;
	end_call(state, 0, 0);
	extmem_count(state, freed_bytes, minus(before, state->cycle.waiting_from));
	return true;
}

/* The runtime's own collection: it moves the floor, and may settle a request for growth. */
static void note_own(struct extmem_state *state, enum extmem_kind kind)
{
	struct extmem_cycle *cycle = &state->cycle;

	extmem_pace_rebase(&state->pace, kind, extmem_total(state, 0));
	state->collected_at = extmem_clock_ns(CLOCK_MONOTONIC);
	if (cycle->phase == PHASE_ARMED && cycle->request.reason == EXTMEM_REASON_GROWTH &&
	    kind >= cycle->request.kind)
		cycle->phase = PHASE_IDLE;
}

/* Returns as resume_lock(). */
bool extmem_cycle_collected(struct extmem_state *state, enum extmem_kind kind,
			    struct extmem_saved saved)
{
	struct extmem_cycle *cycle = &state->cycle;

	if (state->running) {
		cycle->done = MAX(cycle->done, kind);
	} else if (cycle->phase == PHASE_IDLE || cycle->phase == PHASE_ARMED) {
		note_own(state, kind);
	} else if (kind >= cycle->done || !state->pace.has_young) {
		cycle->done = MAX(cycle->done, kind);
		return finish(state, saved);
	}
	return true;
}
