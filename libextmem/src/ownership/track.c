// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/* Borrowed objects, which are charged once their wrapper is the only owner left. */
#include <stdlib.h>

#include "../base/settings.h"
#include "../core/charge.h"
#include "../core/request.h"
#include "ownership.h"

/* Level 0 is due at the next dispatch, level 1 after this, and each further one twice as late. */
#define FIRST_DELAY_NS	(16 * MSEC)
#define COALESCE_NS	(4 * MSEC)
#define FIRST_RETRY	2

struct extmem_candidate {
	struct extmem_record wrapper, view;	/* what their charges point to */

	TAILQ_ENTRY(extmem_candidate) link;
	struct extmem_state *state;	/* while it is queued or being checked */
	void *object;
	struct extmem_charge charge;
	uint64_t due;
	unsigned int level;
	unsigned int views;
	unsigned int changes;		/* to views */
	bool has_wrapper;
};

static const struct extmem_record_ops wrapper_ops, view_ops;

pthread_mutex_t extmem_records_mutex = PTHREAD_MUTEX_INITIALIZER;

/* The candidate whose callbacks this thread is in. */
static __thread struct extmem_candidate *checking_here;

void extmem_track_init(struct extmem_tracking *tracking)
{
	pthread_cond_init(&tracking->check_done, NULL);
	for (int level = 0; level < BACKOFF_LEVELS; level++)
		TAILQ_INIT(&tracking->candidates[level]);
}

static struct extmem_candidate *candidate_of(const struct extmem_record *record)
{
	return (struct extmem_candidate *)record->store;
}

static void enqueue(struct extmem_state *state, struct extmem_candidate *candidate,
		    unsigned int level)
{
	candidate->state = state;
	candidate->level = MIN(level, BACKOFF_LEVELS - 1);
	candidate->due = !level ? 0 : extmem_now() +
				      (FIRST_DELAY_NS << (candidate->level - 1));
	TAILQ_INSERT_TAIL(&state->tracking->candidates[candidate->level], candidate, link);
	extmem_count(state, candidates, 1);
}

static void dequeue(struct extmem_candidate *candidate)
{
	TAILQ_REMOVE(&candidate->state->tracking->candidates[candidate->level], candidate, link);
	extmem_count(candidate->state, candidates, -1);
	candidate->state = NULL;
}

/* Each queue is in order of time. Waiting a little lets one wake serve several candidates. */
static void schedule(struct extmem_state *state)
{
	uint64_t due = NEVER;

	for (int level = 0; level < BACKOFF_LEVELS; level++)
		if (!TAILQ_EMPTY(&state->tracking->candidates[level]))
			due = MIN(due, TAILQ_FIRST(&state->tracking->candidates[level])->due);
	if (state->tracking->overflowed)
		due = 0;
	STORE(state->signal.check_at, due && due != NEVER ? due + COALESCE_NS : due);
}

/* At the bound, a candidate that has long been shared gives way to a new one. */
static bool make_room(struct extmem_state *state)
{
	if (LOAD(extmem_state_page(state)->stats.candidates) < state->heap->opts.max_candidates)
		return true;
	extmem_count(state, candidate_overflows, 1);
	state->tracking->overflowed = true;
	for (int level = BACKOFF_LEVELS - 1; level >= FIRST_RETRY; level--) {
		if (!TAILQ_EMPTY(&state->tracking->candidates[level])) {
			dequeue(TAILQ_FIRST(&state->tracking->candidates[level]));
			return true;
		}
	}
	return false;
}

static void set_alarm(struct extmem_state *state)
{
	extmem_lock(state);
	state->heap->host->alarm(state);
	extmem_unlock(state);
}

static int record(struct extmem_state *state, struct extmem_candidate *candidate)
{
	uint64_t old_check_at;
	bool sooner;
	int err = 0;

	extmem_records_lock();
	old_check_at = state->signal.check_at;
	if (LOAD(state->heap->ended))
		err = -ESHUTDOWN;
	else if (make_room(state))
		enqueue(state, candidate, extmem_holds(state) ? 0 : 1);
	else
		err = -ENOBUFS;
	schedule(state);
	sooner = state->signal.check_at < old_check_at;
	extmem_records_unlock();
	if (sooner)
		set_alarm(state);
	return err;
}

int extmem_track(struct extmem_charge *charge, struct extmem_type *type, void *object)
{
	struct extmem_candidate *candidate;
	struct extmem_state *state;
	int err;

	if (!LOAD(type->opts.estimate) || !LOAD(type->opts.sole_owner) || charge->word ||
	    !extmem_settings.track)
		return 0;
	state = extmem_heap_state(type->heap);
	if (!state)
		return -ESHUTDOWN;
	candidate = malloc(sizeof(*candidate));
	if (!candidate)
		return -ENOMEM;
	*candidate = (struct extmem_candidate){
		.wrapper = { &wrapper_ops, type, candidate },
		.view = { &view_ops, NULL, candidate },
		.object = object,
		.has_wrapper = true,
	};
	err = record(state, candidate);
	if (err)
		free(candidate);
	else
		charge->word = (uintptr_t)&candidate->wrapper;
	return err;
}

int extmem_view(struct extmem_charge *view, const struct extmem_charge *charge)
{
	const struct extmem_record *record = extmem_record(charge);
	struct extmem_candidate *candidate;

	if (view->word)
		return -EINVAL;
	if (!extmem_has_record(charge) || (record->ops != &wrapper_ops && record->ops != &view_ops))
		return 0;
	candidate = candidate_of(record);
	extmem_records_lock();
	candidate->views++;
	candidate->changes++;
	extmem_records_unlock();
	view->word = (uintptr_t)&candidate->view;
	return 0;
}

/* An inherited candidate's state is zeroed: it is in no queue, and nobody is checking it. */
static bool is_being_checked(const struct extmem_candidate *candidate)
{
	return candidate->state && extmem_state_live(candidate->state) &&
	       candidate->state->tracking->checking == candidate;
}

static void withdraw(struct extmem_candidate *candidate)
{
	/* The object may be freed as soon as we return, so its callbacks must be over. */
	while (is_being_checked(candidate) && candidate != checking_here)
		pthread_cond_wait(&candidate->state->tracking->check_done, &extmem_records_mutex);
	if (is_being_checked(candidate)) {
		candidate->state->tracking->checking = NULL;
		pthread_cond_broadcast(&candidate->state->tracking->check_done);
	} else if (candidate->state && extmem_state_live(candidate->state)) {
		dequeue(candidate);
	}
	candidate->state = NULL;
}

static void release(struct extmem_record *record)
{
	struct extmem_candidate *candidate = candidate_of(record);
	bool unused;

	extmem_records_lock();
	if (record == &candidate->view) {
		candidate->views--;
		candidate->changes++;
	} else {
		withdraw(candidate);
		candidate->has_wrapper = false;
	}
	unused = !candidate->has_wrapper && !candidate->views;
	extmem_records_unlock();
	if (unused) {
		extmem_release(&candidate->charge);
		free(candidate);
	}
}

static uint64_t get(struct extmem_record *record)
{
	struct extmem_candidate *candidate = candidate_of(record);
	uint64_t bytes;

	extmem_records_lock();
	bytes = extmem_get(&candidate->charge);
	extmem_records_unlock();
	return bytes;
}

static int move(struct extmem_charge *charge, struct extmem_type *type)
{
	struct extmem_candidate *candidate = candidate_of(extmem_record(charge));
	struct extmem_state *state = extmem_heap_state(type->heap);
	int ret = 0;

	if (!state)
		return -ESHUTDOWN;
	extmem_records_lock();
	if (candidate->state) {
		withdraw(candidate);
		if (!candidate->charge.word && !LOAD(type->heap->ended) &&
		    LOAD(type->opts.estimate) && LOAD(type->opts.sole_owner))
			enqueue(state, candidate, 1);
		schedule(state);
	}
	candidate->wrapper.type = type;
	if (candidate->charge.word)
		ret = extmem_charge_put(&candidate->charge, type, extmem_get(&candidate->charge));
	extmem_records_unlock();
	return ret < 0 ? ret : extmem_after_charge(state);
}

static const struct extmem_record_ops wrapper_ops = { release, get, move };
static const struct extmem_record_ops view_ops = { release, get, move };

/* Called and returns with the records' lock, which it drops around the type's callbacks. */
static void check(struct extmem_state *state, struct extmem_candidate *candidate)
{
	struct extmem_tracking *tracking = state->tracking;
	struct extmem_type *type = candidate->wrapper.type;
	unsigned int refs = 1 + candidate->views, changes = candidate->changes;
	void *object = candidate->object;
	bool sole = false;
	uint64_t bytes;

	dequeue(candidate);
	candidate->state = state;
	tracking->checking = candidate;
	checking_here = candidate;
	extmem_records_unlock();

	extmem_allocating++;
	bytes = LOAD(type->opts.estimate)(object);
	/* While we check, only a finalizer on this thread can clear this. */
	if (bytes && tracking->checking)
		sole = LOAD(type->opts.sole_owner)(object, refs);
	extmem_allocating--;

	extmem_records_lock();
	checking_here = NULL;
	if (!tracking->checking)
		return;
	tracking->checking = NULL;
	candidate->state = NULL;
	pthread_cond_broadcast(&tracking->check_done);
	/* If a view went meanwhile, the reference that we took for its could be anyone's. */
	if (sole && changes == candidate->changes)
		extmem_charge_put(&candidate->charge, type, bytes);
	else if (bytes)
		enqueue(state, candidate, MAX(candidate->level + 1, FIRST_RETRY));
}

static struct extmem_candidate *first_due(struct extmem_state *state, uint64_t now, bool hurry)
{
	for (int level = 0; level < BACKOFF_LEVELS; level++) {
		struct extmem_candidate *candidate =
			TAILQ_FIRST(&state->tracking->candidates[level]);

		if (candidate && (candidate->due <= now || (hurry && level < FIRST_RETRY)))
			return candidate;
	}
	return NULL;
}

/* The caller reviews the heap afterwards. */
void extmem_track_check(struct extmem_state *state)
{
	struct extmem_candidate *candidate;
	uint64_t now, left;
	bool hurry;

	if (LOAD(state->signal.check_at) == NEVER)
		return;
	now = extmem_now();
	extmem_records_lock();
	hurry = state->tracking->overflowed;
	state->tracking->overflowed = false;
	/* Bounded, since callbacks may record more. */
	for (left = LOAD(extmem_state_page(state)->stats.candidates); left; left--) {
		candidate = first_due(state, now, hurry);
		if (!candidate)
			break;
		check(state, candidate);
		/* A callback may have forked. */
		if (!extmem_state_live(state))
			break;
	}
	if (extmem_state_live(state))
		schedule(state);
	extmem_records_unlock();
}

void extmem_track_drop_all(struct extmem_state *state)
{
	extmem_records_lock();
	if (state->tracking->checking)
		withdraw(state->tracking->checking);
	for (int level = 0; level < BACKOFF_LEVELS; level++) {
		struct extmem_candidate *each, *next;

		for (each = TAILQ_FIRST(&state->tracking->candidates[level]); each; each = next) {
			next = TAILQ_NEXT(each, link);
			dequeue(each);
		}
	}
	extmem_records_unlock();
}
