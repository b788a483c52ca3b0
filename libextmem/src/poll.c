// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/* Safe points, zones and the valve: the contract on when a collection may run. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "heap.h"
#include "record.h"

#define SEEDED_ODDS	8

static int violation(struct extmem_state *state, int err, const char *site, const char *what)
{
	extmem_count(state, violations, 1);
	if (extmem_settings.verify) {
		extmem_log("EXTMEM_VERIFY: \"%s\" on heap \"%s\" %s", site, state->heap->name,
			   what);
		abort();
	}
	return -err;
}

static int check_holder(struct extmem_state *state, const char *site)
{
	if (!extmem_holds(state))
		return violation(state, EPERM, site, "ran on a thread that does not hold the heap");
	return 0;
}

/* Only the holder writes state->running, and so may read it with no lock. */
static int check_context(struct extmem_state *state, const char *site)
{
	if (check_holder(state, site))
		return -EPERM;
	if (extmem_allocating || extmem_locked)
		return violation(state, EDEADLK, site, "ran inside an allocation point");
	if (state->running)
		return violation(state, EDEADLK, site, "ran inside a collection");
	return 0;
}

static bool is_declared(const char *const *sites, const char *site)
{
	while (*sites && strcmp(*sites, site))
		sites++;
	return *sites;
}

static int check_site(struct extmem_state *state, const char *site)
{
	const char *const *sites = state->heap->opts.sites;
	int err = check_context(state, site);

	if (err || !extmem_settings.verify)
		return err;
	if (sites && !is_declared(sites, site))
		return violation(state, EPERM, site, "is not a declared site");
	ATOMIC_ADD(state->verified_polls, 1);
	return 0;
}

int extmem_check_site(struct extmem_heap *heap, const char *site)
{
	struct extmem_state *state = extmem_heap_state(heap);
	int err = state ? check_site(state, site ?: "poll") : 0;

	if (state && !err && heap->zones)
		return violation(state, EDEADLK, site ?: "poll", "collects inside a zone");
	return err;
}

/* The constants are Knuth's, for a 64-bit linear congruential generator. */
static void roll_dice(struct extmem_state *state)
{
	state->random = state->random * 6364136223846793005ULL + 1442695040888963407ULL;
	if ((state->random >> 33) % SEEDED_ODDS == 0)
		extmem_arm(state, state->random >> 63, EXTMEM_MODERATE, EXTMEM_REASON_SEED);
}

/* Returns whether collect ran, or -1 with no lock held if the state is gone. */
static int serve(struct extmem_state *state, struct extmem_saved saved)
{
	struct extmem_cycle *cycle = &state->cycle;
	bool young;

	extmem_review(state);
	if (!extmem_awaits_poll(state) || state->heap->zones)
		return 0;
	young = cycle->request.kind == EXTMEM_YOUNG;
	if (!extmem_cycle_serve(state, saved))
		return -1;
	/* A young collection that made no room at the ceiling has armed a full one. */
	if (young && cycle->phase == PHASE_ARMED && !state->heap->zones &&
	    !extmem_cycle_serve(state, saved))
		return -1;
	extmem_review(state);
	return 1;
}

static int poll_checked(struct extmem_state *state)
{
	struct extmem_saved saved = extmem_lock(state);
	int ran;

	if (extmem_settings.seeded && !state->heap->zones)
		roll_dice(state);
	ran = serve(state, saved);
	if (ran >= 0)
		extmem_unlock(state, saved);
	return ran != 0;
}

int extmem_poll_at(struct extmem_heap *heap, const char *site)
{
	struct extmem_state *state = extmem_heap_state(heap);
	int err = state ? check_site(state, site ?: "poll") : 0;

	if (err || !state || !LOAD(extmem_state_page(state)->pending))
		return err;
	return poll_checked(state);
}

int extmem_poll(struct extmem_heap *heap)
{
	return extmem_poll_at(heap, "poll");
}

int extmem_heap_timeout(struct extmem_heap *heap)
{
	struct extmem_state *state = extmem_heap_last_state(heap);
	uint64_t due;

	if (!extmem_state_live(state) || LOAD(heap->ended))
		return -1;
	due = MIN(LOAD(state->due), LOAD(state->check_at));
	if (due == NEVER)
		return -1;
	return MIN((minus(due, extmem_clock_ns(CLOCK_MONOTONIC)) + MSEC - 1) / MSEC, INT_MAX);
}

int extmem_dispatch(struct extmem_heap *heap)
{
	struct extmem_state *state = extmem_heap_state(heap);
	struct extmem_saved saved;
	int timeout;

	if (!state || check_site(state, "dispatch"))
		return extmem_heap_timeout(heap);

	extmem_heap_ref(heap);
	saved = extmem_lock(state);
	extmem_events_receive(state);
	extmem_limits_look(state);
	state->wake_owed = false;
	extmem_unlock(state, saved);

	extmem_track_check(state);
	if (extmem_state_live(state) && !LOAD(heap->ended))
		poll_checked(state);
	timeout = extmem_heap_timeout(heap);
	extmem_heap_unref(heap);
	return timeout;
}

static bool would_fit(struct extmem_state *state, uint64_t bytes, enum extmem_refresh how)
{
	uint64_t total = extmem_total(state, 0);

	extmem_limits_refresh(state, total, how);
	if (total + bytes <= extmem_limits_ceiling(state))
		return true;
	/* Past its share, a heap may still take room that is really there. */
	return how == REFRESH_EXACT && bytes <= extmem_limits_room(state) &&
	       total + bytes <= state->limits.budget_ceiling;
}

int extmem_reserve(struct extmem_heap *heap, uint64_t bytes)
{
	struct extmem_state *state = extmem_heap_state(heap);
	struct extmem_saved saved;
	int err = state ? check_site(state, "reserve") : -ESHUTDOWN;

	if (!err && bytes > EXTMEM_MAX_BYTES) {
		extmem_count(state, errors, 1);
		err = -ERANGE;
	}
	if (err || extmem_only_counting())
		return err;

	saved = extmem_lock(state);
	if (!would_fit(state, bytes, REFRESH_ROUTINE) && !would_fit(state, bytes, REFRESH_EXACT)) {
		extmem_arm(state, EXTMEM_FULL, EXTMEM_CRITICAL, EXTMEM_REASON_RESERVE);
		if (serve(state, saved) < 0)
			return -EAGAIN;
		if (!would_fit(state, bytes, REFRESH_EXACT))
			err = state->cycle.phase == PHASE_LATE || heap->zones ? -EAGAIN : -ENOMEM;
	}
	extmem_review(state);
	extmem_unlock(state, saved);
	return err;
}

void extmem_collected(struct extmem_heap *heap, enum extmem_kind kind)
{
	struct extmem_state *state = extmem_heap_state(heap);
	struct extmem_saved saved;

	if (!state || check_holder(state, "collected") || extmem_locked)
		return;
	saved = extmem_lock(state);
	if (!extmem_cycle_collected(state, kind ? EXTMEM_FULL : EXTMEM_YOUNG, saved))
		return;
	extmem_review(state);
	extmem_unlock(state, saved);
}

void extmem_park(struct extmem_heap *heap)
{
	struct extmem_state *state = extmem_heap_state(heap);
	struct extmem_saved saved;

	if (!state || extmem_locked)
		return;
	saved = extmem_lock(state);
	extmem_arm(state, EXTMEM_FULL, EXTMEM_MODERATE, EXTMEM_REASON_PARKED);
	if (state->cycle.phase == PHASE_ARMED && !state->running) {
		extmem_cycle_begin(state, extmem_total(state, 0));
		state->cycle.phase = PHASE_SLICING;
		state->cycle.done = EXTMEM_FULL;
	}
	extmem_review(state);
	extmem_unlock(state, saved);
}

void extmem_inhibit(struct extmem_heap *heap)
{
	struct extmem_state *state = extmem_heap_state(heap);

	if (!state || check_holder(state, "inhibit"))
		return;
	if (!heap->zones)
		heap->zone_start = extmem_state_bytes(state, false);
	STORE(heap->zones, heap->zones + 1);
}

void extmem_allow(struct extmem_heap *heap)
{
	struct extmem_state *state = extmem_heap_state(heap);

	if (!state || check_holder(state, "allow"))
		return;
	if (!heap->zones) {
		violation(state, EINVAL, "allow", "ran outside any zone");
		return;
	}
	STORE(heap->zones, heap->zones - 1);
	if (heap->zones)
		return;
	extmem_count(state, zone_bytes, minus(extmem_state_bytes(state, false), heap->zone_start));
	/* So that an event loop hears of a request that the zone held back. */
	if (LOAD(extmem_state_page(state)->pending))
		extmem_after_charge(state);
}

int extmem_valve(struct extmem_heap *heap)
{
	struct extmem_state *state = extmem_heap_state(heap);
	struct extmem_saved saved;
	bool overdue;
	int err = state ? check_context(state, "valve") : 0;

	if (err || !state)
		return err;
	if (!heap->opts.conservative)
		return -EOPNOTSUPP;
	saved = extmem_lock(state);
	overdue = extmem_status(state) == EXTMEM_OVERDUE;
	if (overdue && !extmem_cycle_valve(state, saved))
		return 1;
	extmem_review(state);
	extmem_unlock(state, saved);
	return overdue;
}
