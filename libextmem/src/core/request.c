// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
#include "../base/error.h"
#include "../base/settings.h"
#include "request.h"

/* A request for room that has waited this long turns critical. */
#define PATIENCE_NS	(SEC / 2)
#define STALL_NS	SEC

static void take_asks(struct extmem_state *state)
{
	struct extmem_page *page = extmem_state_page(state);

	for (int ask = 0; ask < __EXTMEM_ASK_COUNT; ask++)
		if (LOAD(page->asked[ask]) != state->cycle.heard[ask])
			extmem_cycle_arm(state, EXTMEM_FULL,
					 ask == EXTMEM_ASK_MODERATE ? EXTMEM_MODERATE :
								      EXTMEM_CRITICAL,
					 ask == EXTMEM_ASK_OPERATOR ? EXTMEM_REASON_OPERATOR :
								      EXTMEM_REASON_PRESSURE);
}

static void want_look(struct extmem_state *state, enum extmem_look how, uint64_t total)
{
	struct extmem_ceiling *ceiling = &state->ceiling;

	if (ceiling->wanted >= how)
		return;
	state->signal.wake_owed |= !ceiling->wanted && state->cycle.phase == PHASE_IDLE;
	ceiling->wanted = how;
	ceiling->wanted_total = total;
}

static void arm_at_ceiling(struct extmem_state *state, uint64_t total)
{
	extmem_cycle_arm(state, extmem_pace_kind(&state->pace, total), EXTMEM_CRITICAL,
			 extmem_ceiling_is_budget(state) ? EXTMEM_REASON_BUDGET :
							   EXTMEM_REASON_CEILING);
}

/* A share is only as new as the last look, and looking again costs less than collecting. */
static void check_ceiling(struct extmem_state *state, uint64_t total)
{
	uint64_t patience = clamp(extmem_ceiling_room(state) / 8, MiB, 8 * MiB);

	extmem_ceiling_follow_budget(state, total);
	if (extmem_ceiling_is_stale(state, total))
		want_look(state, LOOK_ROUTINE, total);
	if (total < extmem_ceiling(state))
		return;
	if (!extmem_ceiling_is_budget(state))
		want_look(state, LOOK_AT_CEILING, total);
	if (extmem_ceiling_is_budget(state) || total > state->ceiling.wanted_total + patience)
		arm_at_ceiling(state, total);
}

/* When a request that nobody answers turns critical, or NEVER. */
static uint64_t critical_at(const struct extmem_cycle *cycle)
{
	return cycle->phase == PHASE_ARMED && cycle->request.reason >= EXTMEM_REASON_CEILING ?
	       cycle->waiting_since + PATIENCE_NS : NEVER;
}

/* The total from which growth counts. */
static uint64_t growth_base(const struct extmem_state *state)
{
	return MAX(state->pace.floor, state->pace.excused);
}

/* The highest total that the pacing rule lets pass. */
static uint64_t growth_trigger(struct extmem_state *state)
{
	uint64_t headroom = extmem_pace_headroom(&state->pace);
	uint64_t cover = state->pace.fixed ? 0 : extmem_swing_cover(&state->swing);

	return growth_base(state) + MAX(headroom, cover);
}

static void decide(struct extmem_state *state, uint64_t total)
{
	struct extmem_cycle *cycle = &state->cycle;

	if (cycle->phase >= PHASE_LATE || cycle->running)
		return;
	take_asks(state);
	if ((cycle->phase == PHASE_SLICING && extmem_cycle_grown(cycle) > cycle->request.slack) ||
	    (critical_at(cycle) != NEVER && extmem_now() >= critical_at(cycle)))
		cycle->request.level = EXTMEM_CRITICAL;
	if (cycle->phase == PHASE_IDLE || cycle->request.level != EXTMEM_CRITICAL)
		check_ceiling(state, total);
	if (cycle->phase != PHASE_SLICING && total > growth_trigger(state))
		extmem_cycle_arm(state, extmem_pace_kind(&state->pace, total), EXTMEM_MODERATE,
				 EXTMEM_REASON_GROWTH);
}

static void publish_bounds(struct extmem_state *state, uint64_t total)
{
	struct extmem_page *page = extmem_state_page(state);
	uint64_t base = growth_base(state), trigger = MAX(total, MAX_TOTAL / 2);

	STORE(page->floor, state->pace.floor);
	if (state->cycle.phase != PHASE_SLICING)
		STORE(page->headroom, growth_trigger(state) - base);
	STORE(page->high_water, state->tally.high_water);
	STORE(page->cost_ns, state->pace.cost[EXTMEM_FULL].last_ns);
	extmem_tally_report_below(state, minus(base, GRAIN));
	if (state->cycle.phase != PHASE_IDLE || state->ceiling.wanted) {
		STORE(page->trigger, EXTMEM_TRIGGER_NOW);
		return;
	}
	if (!extmem_only_counting()) {
		trigger = extmem_ceiling_trigger(state, total);
		trigger = MIN(trigger, growth_trigger(state));
	}
	extmem_tally_report_above(state, total, trigger);
}

/* Returns when a dispatch is next needed. */
static uint64_t publish_request(struct extmem_state *state)
{
	const struct extmem_cycle *cycle = &state->cycle;
	uint64_t stall_at = cycle->phase == PHASE_LATE ? cycle->waiting_since + STALL_NS : NEVER;
	bool stalled = stall_at != NEVER && extmem_now() >= stall_at;
	bool owed = extmem_cycle_awaits_poll(cycle);
	bool look = state->ceiling.wanted && !cycle->running;

	extmem_state_flag(state, EXTMEM_HEAP_F_STALLED, stalled);
	extmem_state_flag(state, EXTMEM_HEAP_F_LIMITED, extmem_lacks_any());
	STORE(extmem_state_page(state)->pending,
	      owed || look || extmem_settings.verify || extmem_settings.seeded);
	/* Inside a zone a loop that was woken to collect could only spin. */
	if (look || (owed && !LOAD(state->heap->zones)))
		return 0;
	return MIN(stalled ? NEVER : stall_at, extmem_ceiling_look_at(state));
}

/* Changes whenever the module has something new to say. */
static uint64_t module_word(struct extmem_page *page)
{
	uint64_t asks = 0;

	for (int ask = 0; ask < __EXTMEM_ASK_COUNT; ask++)
		asks += LOAD(page->asked[ask]);
	return LOAD(page->ceiling) * 65537 + asks;
}

static void note_wait(struct extmem_state *state, uint64_t total)
{
	struct extmem_page_stats *stats = &extmem_state_page(state)->stats;
	uint64_t waited = minus(total, state->cycle.waiting_from);

	if (extmem_cycle_awaits_poll(&state->cycle) && waited > LOAD(stats->max_poll_wait_bytes))
		STORE(stats->max_poll_wait_bytes, waited);
}

static bool is_between_slices(const struct extmem_state *state)
{
	return state->cycle.phase == PHASE_SLICING && !state->cycle.running &&
	       !LOAD(state->heap->zones);
}

/* Reads the total and the module's fields, arms what is owed, and tells everyone. */
void extmem_review(struct extmem_state *state)
{
	struct extmem_page *page = extmem_state_page(state);
	uint64_t total;

	if (LOAD(state->heap->ended))
		return;
	do {
		STORE(state->signal.may_skip_review, is_between_slices(state));
		state->signal.heard = module_word(page);
		total = extmem_tally_read(state, 0);
		note_wait(state, total);
		if (!extmem_only_counting())
			decide(state, total);
		publish_bounds(state, total);
		STORE(state->signal.due, publish_request(state));
		/*
		 * We may have overwritten the module's poke. It pairs with the release stores
		 * in the module: what came before a lost poke is seen by the next read.
		 */
		full_barrier();
	} while (state->signal.heard != module_word(page));
	if (!state->signal.mutes)
		state->heap->host->alarm(state);
}

/*
 * Before and after a call of collect. While a cycle runs in slices every charge reviews the
 * heap, so from one slice to the next only the module can have news. A budget depends on
 * other heaps as well.
 */
void extmem_review_at_safe_point(struct extmem_state *state)
{
	if (!is_between_slices(state) || !LOAD(state->signal.may_skip_review) ||
	    extmem_settings.budget || state->signal.heard != module_word(extmem_state_page(state)))
		extmem_review(state);
}

int extmem_status(struct extmem_state *state)
{
	struct extmem_cycle *cycle = &state->cycle;

	if (LOAD(state->heap->zones) || cycle->running)
		return EXTMEM_OK;
	if (!extmem_cycle_awaits_poll(cycle))
		return state->ceiling.wanted ? EXTMEM_PENDING : EXTMEM_OK;
	if (minus(extmem_tally_read(state, 0), cycle->waiting_from) > cycle->request.slack)
		return EXTMEM_OVERDUE;
	return EXTMEM_PENDING;
}

int extmem_after_charge(struct extmem_state *state)
{
	int status;

	extmem_lock(state);
	extmem_review(state);
	status = extmem_status(state);
	extmem_unlock(state);
	return status;
}

/* A release arms nothing and asks nobody. It leaves the rest to the next charge. */
void extmem_after_release(struct extmem_state *state, uint64_t bytes)
{
	struct extmem_page *page = extmem_state_page(state);

	extmem_lock(state);
	extmem_tally_read(state, bytes);
	STORE(page->floor, state->pace.floor);
	STORE(page->high_water, state->tally.high_water);
	extmem_tally_report_below(state, minus(growth_base(state), GRAIN));
	STORE(page->trigger, EXTMEM_TRIGGER_NOW);
	extmem_unlock(state);
}

/* A request from outside the core. */
void extmem_request(struct extmem_state *state, enum extmem_kind kind, enum extmem_level level,
		    enum extmem_reason reason)
{
	extmem_lock(state);
	extmem_cycle_arm(state, kind, level, reason);
	extmem_review(state);
	extmem_unlock(state);
}

/* The result of a look. A heap that asked at its ceiling, and is still there, collects. */
void extmem_request_limits(struct extmem_state *state, const struct extmem_reading *reading,
			   enum extmem_look how)
{
	uint64_t total;

	extmem_lock(state);
	total = extmem_tally_read(state, 0);
	extmem_ceiling_take(state, reading, total);
	extmem_ceiling_follow_budget(state, total);
	if (how == LOOK_AT_CEILING && total + GRAIN > extmem_ceiling(state))
		arm_at_ceiling(state, total);
	extmem_review(state);
	extmem_unlock(state);
}
