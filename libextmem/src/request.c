// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/*
 * Deciding that a collection is owed, and setting the bounds within which the
 * inline paths need not ask again. Nothing here ever collects.
 */
#include <stdlib.h>

#include "heap.h"

#define MAX_SLACK	(64 * MiB)
/* The gate's count stays within this, well clear of a word's flags. */
#define GATE_RANGE	((int64_t)1 << 58)

__thread unsigned int extmem_allocating;
__thread bool extmem_locked;

/* A charge may stand between the host's call and its use of errno, and is no cancellation point. */
struct extmem_saved extmem_lock(struct extmem_state *state)
{
	struct extmem_saved saved = { .errno_value = errno };

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &saved.cancel_state);
	pthread_mutex_lock(&state->lock);
	extmem_locked = true;
	return saved;
}

/* Outside the lock, since it may take the runtime's, whose owner may be charging. */
static void call_wake(struct extmem_state *state)
{
	struct extmem_heap *heap = state->heap;

	extmem_allocating++;
	heap->opts.wake(heap->opts.ctx);
	extmem_allocating--;
	if (!extmem_state_live(state))
		return;
	pthread_mutex_lock(&state->lock);
	if (!--state->wakes)
		pthread_cond_broadcast(&state->wake_done);
	pthread_mutex_unlock(&state->lock);
}

void extmem_unlock(struct extmem_state *state, struct extmem_saved saved)
{
	bool wake = state->wake_owed && state->heap->opts.wake;

	state->wake_owed = false;
	state->wakes += wake;
	extmem_locked = false;
	pthread_mutex_unlock(&state->lock);
	if (wake)
		call_wake(state);
	pthread_setcancelstate(saved.cancel_state, NULL);
	errno = saved.errno_value;
}

/* All of the total that the gate does not count. */
static uint64_t outside_gate(struct extmem_state *state)
{
	struct extmem_page *page = extmem_state_page(state);
	unsigned int nr_types = __atomic_load_n(&page->nr_types, __ATOMIC_ACQUIRE);
	uint64_t bytes = state->bias;

	for (unsigned int i = 0; i < nr_types; i++) {
		int64_t remote = LOAD(page->types[i].remote_bytes);

		STORE(state->remote_seen[i], remote);
		if (!page->types[i].flags)
			bytes += remote;
	}
	return bytes;
}

/* Reads the total, and brings the floor and the peaks up to date. It was just @released higher. */
uint64_t extmem_total(struct extmem_state *state, uint64_t released)
{
	struct extmem_page_stats *stats = &extmem_state_page(state)->stats;
	int64_t sum = outside_gate(state) + LOAD(state->gate.bytes);
	uint64_t total = MAX(sum, 0), high = total + released;

	extmem_pace_follow(&state->pace, total);
	state->limits.read_total = MIN(state->limits.read_total, total);
	state->rising = !released && (state->rising || total > state->high_water);
	state->high_water = MAX(state->high_water, high);
	state->cycle.peak = MAX(state->cycle.peak, high);
	if (high > LOAD(stats->peak_bytes))
		STORE(stats->peak_bytes, high);
	return total;
}

/* Arms a request, or adds to the one that stands. */
void extmem_arm(struct extmem_state *state, enum extmem_kind kind, enum extmem_level level,
		enum extmem_reason reason)
{
	struct extmem_cycle *cycle = &state->cycle;
	struct extmem_request *request = &cycle->request;

	if (cycle->phase == PHASE_LATE || state->running || extmem_only_counting())
		return;
	if (cycle->phase == PHASE_IDLE) {
		*cycle = (struct extmem_cycle){ .phase = PHASE_ARMED };
		cycle->waiting_from = extmem_total(state, 0);
		request->slack = clamp(extmem_limits_room(state), MiB, MAX_SLACK);
		extmem_count(state, requests, 1);
		state->wake_owed = true;
	}
	request->kind = MAX(request->kind, state->pace.has_young ? kind : EXTMEM_FULL);
	request->level = MAX(request->level, level);
	request->reason = MAX(request->reason, reason);
}

static void take_asks(struct extmem_state *state)
{
	struct extmem_page *page = extmem_state_page(state);

	for (int ask = 0; ask < __EXTMEM_ASK_COUNT; ask++)
		if (LOAD(page->asked[ask]) != state->answered[ask])
			extmem_arm(state, EXTMEM_FULL,
				   ask == EXTMEM_ASK_MODERATE ? EXTMEM_MODERATE : EXTMEM_CRITICAL,
				   ask == EXTMEM_ASK_OPERATOR ? EXTMEM_REASON_OPERATOR :
								EXTMEM_REASON_PRESSURE);
}

static void check_ceiling(struct extmem_state *state, uint64_t total)
{
	if (minus(total, state->limits.read_total) >= state->limits.read_step ||
	    (state->limits.family && !LOAD(extmem_state_page(state)->ceiling)))
		extmem_limits_refresh(state, total, REFRESH_ROUTINE);
	if (total < extmem_limits_ceiling(state))
		return;

	/* A ceiling is only as new as the last sample, and asking costs less than collecting. */
	extmem_limits_refresh(state, total, REFRESH_AT_CEILING);
	if (total + GRAIN > extmem_limits_ceiling(state))
		extmem_arm(state, extmem_pace_kind(&state->pace, total), EXTMEM_CRITICAL,
			   extmem_limits_reason(state));
}

static void decide(struct extmem_state *state, uint64_t total)
{
	struct extmem_cycle *cycle = &state->cycle;

	if (cycle->phase == PHASE_LATE || state->running)
		return;
	take_asks(state);
	if (cycle->phase == PHASE_SLICING && extmem_cycle_grown(cycle) > cycle->request.slack)
		cycle->request.level = EXTMEM_CRITICAL;
	if (cycle->phase == PHASE_IDLE || cycle->request.level != EXTMEM_CRITICAL)
		check_ceiling(state, total);
	if (cycle->phase != PHASE_SLICING &&
	    minus(total, state->pace.floor) > extmem_pace_headroom(&state->pace))
		extmem_arm(state, extmem_pace_kind(&state->pace, total), EXTMEM_MODERATE,
			   EXTMEM_REASON_GROWTH);
}

/* The highest total at which a charge has nothing to do. */
static uint64_t next_trigger(struct extmem_state *state, uint64_t total)
{
	uint64_t trigger = MAX(total, MAX_TOTAL / 2);

	if (!state->rising)
		trigger = MIN(trigger, state->high_water);
	if (extmem_only_counting())
		return trigger;
	trigger = MIN(trigger, state->pace.floor + extmem_pace_headroom(&state->pace));
	trigger = MIN(trigger, state->limits.read_total + state->limits.read_step - 1);
	return MIN(trigger, extmem_limits_ceiling(state) - 1);
}

static int64_t gate_value(uint64_t total, uint64_t outside)
{
	int64_t value = total - outside;

	return MAX(MIN(value, GATE_RANGE), -GATE_RANGE);
}

/*
 * At a new high the first release must take the slow path, to record the peak.
 * Below it the charge that reaches it must. So a heap that only grows, and one
 * that hovers, both stay on the inline paths, and the peak is exact.
 */
static void set_gate(struct extmem_state *state, uint64_t total)
{
	struct extmem_page *page = extmem_state_page(state);
	uint64_t trigger = next_trigger(state, total), outside;
	bool busy = state->cycle.phase != PHASE_IDLE;

	if (extmem_holds(state) && llabs(state->gate.bytes) > GATE_RANGE / 2) {
		state->bias += state->gate.bytes;
		STORE(state->gate.bytes, 0);
	}
	outside = outside_gate(state);
	STORE(state->gate.low, state->rising ? 2 * GATE_RANGE :
			       gate_value(minus(state->pace.floor, GRAIN), outside));
	STORE(state->remote_step,
	      MIN(minus(state->pace.floor + LOAD(page->headroom), total), GRAIN));
	STORE(page->trigger, busy ? EXTMEM_TRIGGER_NOW : gate_value(trigger, outside));
}

bool extmem_awaits_poll(const struct extmem_state *state)
{
	const struct extmem_cycle *cycle = &state->cycle;

	return !state->running && (cycle->phase == PHASE_ARMED || cycle->phase == PHASE_SLICING);
}

/* Returns when it would be stalled, if that is still to come. */
static uint64_t publish_stall(struct extmem_state *state)
{
	struct extmem_page *page = extmem_state_page(state);
	uint32_t flags = LOAD(page->flags) & ~EXTMEM_HEAP_F_STALLED;
	uint64_t stall_at = state->cycle.phase == PHASE_LATE ? state->cycle.late_since + SEC :
							       NEVER;
	bool stalled = stall_at != NEVER && extmem_clock_ns(CLOCK_MONOTONIC) >= stall_at;

	STORE(page->flags, flags | (stalled ? EXTMEM_HEAP_F_STALLED : 0));
	return stalled ? NEVER : stall_at;
}

static void publish(struct extmem_state *state, uint64_t total)
{
	struct extmem_page *page = extmem_state_page(state);
	uint64_t stall_at = publish_stall(state);
	bool pending = extmem_awaits_poll(state);

	STORE(page->floor, state->pace.floor);
	STORE(page->headroom, extmem_pace_headroom(&state->pace));
	STORE(page->high_water, state->high_water);
	STORE(page->cost_ns, state->pace.cost[EXTMEM_FULL].last_ns);
	STORE(page->pending, pending || extmem_settings.verify || extmem_settings.seeded);
	set_gate(state, total);
	/* Inside a zone a loop that was woken could only spin. */
	pending &= !LOAD(state->heap->zones);
	STORE(state->due, pending ? 0 : MIN(stall_at, extmem_limits_due(state)));
	extmem_events_set_alarm(state);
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

	if (extmem_awaits_poll(state) && waited > LOAD(stats->max_poll_wait_bytes))
		STORE(stats->max_poll_wait_bytes, waited);
}

void extmem_review(struct extmem_state *state)
{
	struct extmem_page *page = extmem_state_page(state);
	uint64_t total, heard;

	if (LOAD(state->heap->ended))
		return;
	do {
		heard = module_word(page);
		total = extmem_total(state, 0);
		note_wait(state, total);
		if (!extmem_only_counting())
			decide(state, total);
		publish(state, total);
		/*
		 * We may have overwritten the module's poke. It pairs with the release stores
		 * in the module: what came before a lost poke is seen by the next read.
		 */
		full_barrier();
	} while (heard != module_word(page));
}

int extmem_status(struct extmem_state *state)
{
	struct extmem_cycle *cycle = &state->cycle;

	if (!extmem_awaits_poll(state) || LOAD(state->heap->zones))
		return EXTMEM_OK;
	if (minus(extmem_total(state, 0), cycle->waiting_from) > cycle->request.slack)
		return EXTMEM_OVERDUE;
	return EXTMEM_PENDING;
}

int extmem_after_charge(struct extmem_state *state)
{
	struct extmem_saved saved;
	int status;

	/* We called malloc(), and the host's hook on it has charged. */
	if (extmem_locked)
		return EXTMEM_OK;
	saved = extmem_lock(state);
	extmem_review(state);
	status = extmem_status(state);
	extmem_unlock(state, saved);
	return status;
}

/* A release arms nothing and asks nobody. It leaves the rest to the next charge. */
void extmem_after_release(struct extmem_state *state, uint64_t bytes)
{
	struct extmem_page *page = extmem_state_page(state);
	struct extmem_saved saved;

	if (extmem_locked)
		return;
	saved = extmem_lock(state);
	extmem_total(state, bytes);
	STORE(page->floor, state->pace.floor);
	STORE(page->high_water, state->high_water);
	STORE(state->gate.low, gate_value(minus(state->pace.floor, GRAIN), outside_gate(state)));
	STORE(page->trigger, EXTMEM_TRIGGER_NOW);
	extmem_unlock(state, saved);
}
