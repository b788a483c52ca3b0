// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/* Safe points, zones and the valve: the contract on when a collection may run. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../base/error.h"
#include "../base/settings.h"
#include "decode.h"
#include "request.h"
#include "safepoint.h"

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

/* Only the holder writes state->cycle.running, and so may read it with no lock. */
static int check_context(struct extmem_state *state, const char *site)
{
	if (check_holder(state, site))
		return -EPERM;
	if (extmem_allocating)
		return violation(state, EDEADLK, site, "ran inside an allocation point");
	if (state->cycle.running)
		return violation(state, EDEADLK, site, "ran inside a collection");
	return 0;
}

static bool is_declared(const char *const *sites, const char *site)
{
	while (*sites && strcmp(*sites, site))
		sites++;
	return *sites;
}

int extmem_safepoint_check(struct extmem_state *state, const char *site)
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
	int err = state ? extmem_safepoint_check(state, site ?: "poll") : 0;

	if (state && !err && heap->zones)
		return violation(state, EDEADLK, site ?: "poll", "collects inside a zone");
	return err;
}

/* The constants are Knuth's, for a 64-bit linear congruential generator. */
static void roll_dice(struct extmem_state *state)
{
	state->dice = state->dice * 6364136223846793005ULL + 1442695040888963407ULL;
	if ((state->dice >> 33) % SEEDED_ODDS == 0)
		extmem_cycle_arm(state, state->dice >> 63, EXTMEM_MODERATE, EXTMEM_REASON_SEED);
}

/* Every function below takes and drops the lock by itself: no callback runs under it. */

/* The reference outlasts a finalizer that ends the heap. What is served here needs no wake. */
void extmem_safepoint_enter(struct extmem_state *state)
{
	extmem_heap_ref(state->heap);
	extmem_mute(state);
}

void extmem_safepoint_leave(struct extmem_state *state, struct extmem_heap *heap)
{
	if (extmem_state_usable(state))
		extmem_unmute(state);
	extmem_heap_unref(heap);
}

/* Ends a cycle that is over. The limits are read afterwards, since a trim changes them. */
static void close_cycle(struct extmem_state *state)
{
	struct extmem_heap *heap = state->heap;
	bool over, trim;

	extmem_lock(state);
	over = state->cycle.phase == PHASE_ENDING && !state->cycle.running;
	trim = over && extmem_cycle_wants_trim(state);
	state->cycle.running |= trim;
	if (!over)
		extmem_review_at_safe_point(state);
	extmem_unlock(state);
	if (!over)
		return;

	if (trim)
		heap->host->trim(heap);
	if (!extmem_state_usable(state))
		return;
	extmem_lock(state);
	if (trim) {
		extmem_count(state, trims, 1);
		state->tally.high_water = 0;
		state->cycle.running = false;
	}
	extmem_cycle_close(state);
	extmem_unlock(state);
	heap->host->look(state, LOOK_ROUTINE);
}

/* One call of collect, if one is owed. Returns the kind that was asked for, or -1. */
static int call_collect(struct extmem_state *state)
{
	struct extmem_heap *heap = state->heap;
	struct extmem_request request;
	enum extmem_answer answer;
	uint64_t wall, cpu;

	extmem_lock(state);
	if (!extmem_cycle_awaits_poll(&state->cycle) || heap->zones) {
		extmem_unlock(state);
		return -1;
	}
	request = extmem_cycle_call(state);
	state->cycle.running = true;
	state->signal.wake_owed = false;
	extmem_unlock(state);

	/* The module holds back every other thread of a full cgroup, until the cycle closes. */
	STORE(extmem_state_page(state)->collector, gettid());
	wall = extmem_now();
	cpu = extmem_clock_ns(CLOCK_THREAD_CPUTIME_ID);
	answer = heap->opts.collect(heap->opts.ctx, &request);
	cpu = minus(extmem_clock_ns(CLOCK_THREAD_CPUTIME_ID), cpu);
	wall = extmem_now() - wall;
	heap->host->drain();
	if (!extmem_state_usable(state))
		return request.kind;

	extmem_lock(state);
	extmem_cycle_called(state, wall, cpu);
	extmem_cycle_answer(state, answer);
	extmem_unlock(state);
	close_cycle(state);
	return request.kind;
}

static bool full_one_follows(struct extmem_state *state)
{
	bool follows;

	extmem_lock(state);
	follows = state->cycle.phase == PHASE_ARMED;
	extmem_unlock(state);
	return follows;
}

/* Returns whether collect ran. */
static bool serve(struct extmem_state *state)
{
	int kind;

	/* A routine look can lower the share to the total, which calls for a closer one. */
	for (int looks = 0; looks < 2; looks++) {
		enum extmem_look wanted;

		extmem_lock(state);
		extmem_review_at_safe_point(state);
		wanted = state->ceiling.wanted;
		extmem_unlock(state);
		if (!wanted)
			break;
		state->heap->host->look(state, wanted);
	}
	kind = call_collect(state);
	/* A young collection that made no room at the ceiling has armed a full one. */
	if (kind == EXTMEM_YOUNG && extmem_state_usable(state) && full_one_follows(state))
		call_collect(state);
	return kind >= 0;
}

/* Between extmem_safepoint_enter() and extmem_safepoint_leave(). Returns as serve(). */
bool extmem_safepoint_serve(struct extmem_state *state)
{
	int saved_errno = errno;
	bool ran;

	if (extmem_settings.seeded && !state->heap->zones) {
		extmem_lock(state);
		roll_dice(state);
		extmem_unlock(state);
	}
	ran = serve(state);
	errno = saved_errno;
	return ran;
}

int extmem_poll_at(struct extmem_heap *heap, const char *site)
{
	struct extmem_state *state = extmem_heap_state(heap);
	int err = state ? extmem_safepoint_check(state, site ?: "poll") : 0;
	bool ran;

	if (err || !state || !LOAD(extmem_state_page(state)->pending))
		return err;
	extmem_safepoint_enter(state);
	ran = extmem_safepoint_serve(state);
	extmem_safepoint_leave(state, heap);
	return ran;
}

int extmem_poll(struct extmem_heap *heap)
{
	return extmem_poll_at(heap, "poll");
}

static bool would_fit(struct extmem_state *state, uint64_t bytes, enum extmem_look how)
{
	uint64_t total;
	bool fits;

	state->heap->host->look(state, how);
	extmem_lock(state);
	total = extmem_tally_read(state, 0) + bytes;
	/* Past its share, a heap may still take room that is really there. */
	fits = total <= extmem_ceiling(state) ||
	       (how == LOOK_EXACT && bytes <= extmem_ceiling_room(state) &&
		total <= state->ceiling.budget);
	extmem_unlock(state);
	return fits && (bytes < LARGE_CHARGE || state->heap->host->claim(state, bytes));
}

static int make_room(struct extmem_state *state, uint64_t bytes)
{
	bool unknown;

	extmem_lock(state);
	extmem_cycle_arm(state, EXTMEM_FULL, EXTMEM_CRITICAL, EXTMEM_REASON_RESERVE);
	extmem_unlock(state);
	serve(state);
	if (!extmem_state_usable(state))
		return -EAGAIN;
	if (would_fit(state, bytes, LOOK_EXACT))
		return 0;
	extmem_lock(state);
	unknown = state->cycle.phase == PHASE_LATE || state->heap->zones;
	extmem_unlock(state);
	return unknown ? -EAGAIN : -ENOMEM;
}

int extmem_reserve(struct extmem_heap *heap, uint64_t bytes)
{
	struct extmem_state *state = extmem_heap_state(heap);
	int err = state ? extmem_safepoint_check(state, "reserve") : -ESHUTDOWN;

	if (!err && bytes > EXTMEM_MAX_BYTES) {
		extmem_count(state, errors, 1);
		err = -ERANGE;
	}
	if (err || extmem_only_counting())
		return err;

	extmem_safepoint_enter(state);
	if (!would_fit(state, bytes, LOOK_ROUTINE) && !would_fit(state, bytes, LOOK_EXACT))
		err = make_room(state, bytes);
	extmem_safepoint_leave(state, heap);
	return err;
}

void extmem_collected(struct extmem_heap *heap, enum extmem_kind kind)
{
	struct extmem_state *state = extmem_heap_state(heap);

	if (!state || check_holder(state, "collected"))
		return;
	extmem_heap_ref(heap);
	extmem_lock(state);
	extmem_cycle_collected(state, kind ? EXTMEM_FULL : EXTMEM_YOUNG);
	extmem_unlock(state);
	close_cycle(state);
	extmem_heap_unref(heap);
}

void extmem_park(struct extmem_heap *heap)
{
	struct extmem_state *state = extmem_heap_state(heap);

	if (!state)
		return;
	extmem_lock(state);
	extmem_cycle_park(state);
	extmem_review(state);
	extmem_unlock(state);
}

void extmem_inhibit(struct extmem_heap *heap)
{
	struct extmem_state *state = extmem_heap_state(heap);

	if (!state || check_holder(state, "inhibit"))
		return;
	if (!heap->zones)
		heap->zone_start = extmem_page_total(heap->page);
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
	extmem_count(state, zone_bytes, minus(extmem_page_total(heap->page), heap->zone_start));
	/* So that an event loop hears of a request that the zone held back. */
	if (LOAD(extmem_state_page(state)->pending))
		extmem_after_charge(state);
}

/* The request stays armed: a conservative collection is not the one that is owed. */
static void open_valve(struct extmem_state *state, uint64_t before)
{
	struct extmem_heap *heap = state->heap;

	heap->opts.conservative(heap->opts.ctx);
	heap->host->drain();
	if (!extmem_state_usable(state))
		return;
	extmem_lock(state);
	extmem_cycle_called(state, 0, 0);
	extmem_count(state, freed_bytes, minus(before, state->cycle.waiting_from));
	extmem_review(state);
	extmem_unlock(state);
}

int extmem_valve(struct extmem_heap *heap)
{
	struct extmem_state *state = extmem_heap_state(heap);
	int err = state ? check_context(state, "valve") : 0;
	uint64_t before;
	bool overdue;

	if (err || !state)
		return err;
	if (!heap->opts.conservative)
		return -EOPNOTSUPP;
	extmem_lock(state);
	before = extmem_tally_read(state, 0);
	overdue = extmem_status(state) == EXTMEM_OVERDUE;
	state->cycle.running = overdue;
	extmem_count(state, valve_firings, overdue);
	extmem_count(state, valve_in_cycle, overdue && state->cycle.phase == PHASE_SLICING);
	extmem_unlock(state);
	if (overdue) {
		extmem_heap_ref(heap);
		open_valve(state, before);
		extmem_heap_unref(heap);
	}
	return overdue;
}
