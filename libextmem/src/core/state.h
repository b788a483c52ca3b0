/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/*
 * The part of a heap that belongs to one process. It ends with the gate, directly
 * below the shared page, and fork() zeroes it. Each member has a file of its own.
 */
#ifndef EXTMEM_CORE_STATE_H
#define EXTMEM_CORE_STATE_H

#include "ceiling.h"
#include "cycle.h"
#include "heap.h"
#include "lanes.h"
#include "pace.h"
#include "swing.h"
#include "tally.h"

/* How the runtime hears that a safe point is wanted. */
struct extmem_signal {
	bool wake_owed;		/* extmem_unlock() calls wake */
	unsigned int mutes;	/* but not until every extmem_mute() has ended */
	unsigned int wakes;	/* calls in flight */
	pthread_cond_t wake_done;
	uint64_t heard;		/* a digest of the module's fields, at the last review */

	/* Read without the lock. */
	uint64_t due;		/* when the core next needs a dispatch: 0 for now, or NEVER */
	uint64_t check_at;	/* likewise for tracked objects, under the records' lock */
	bool may_skip_review;	/* see extmem_review_at_safe_point() */
};

struct extmem_state {
	struct extmem_heap *heap;
	struct extmem_tracking *tracking;	/* for ownership/track.c; it is zeroed too */
	uint64_t dice;				/* the holder's, for EXTMEM_SEED */
	uint64_t verified_polls;

	/* Over all that follows. Nothing that reads a file, allocates or waits runs under it. */
	pthread_mutex_t lock;
	struct extmem_signal signal;
	struct extmem_pace pace;
	struct extmem_swing swing;
	struct extmem_cycle cycle;
	struct extmem_ceiling ceiling;
	struct extmem_tally tally;
	struct extmem_lanes lanes;

	/* On a cache line of its own, which only the holder writes often. */
	char pad[64 - sizeof(struct extmem_gate)] __attribute__((aligned(64)));
	struct extmem_gate gate;
};

/* How deep this thread is in allocation points. */
extern __thread unsigned int extmem_allocating;

static inline struct extmem_page *extmem_state_page(struct extmem_state *state)
{
	return (struct extmem_page *)(state + 1);
}

static inline struct extmem_state *extmem_page_state(void *page)
{
	return (struct extmem_state *)page - 1;
}

/* False for a state that a child has inherited. Nothing else in it may then be touched. */
static inline bool extmem_state_live(const struct extmem_state *state)
{
	return LOAD(state->gate.live);
}

/* After a callback, which may have forked or ended the heap. The caller has a reference. */
static inline bool extmem_state_usable(const struct extmem_state *state)
{
	return extmem_state_live(state) && !LOAD(state->heap->ended);
}

/* Not live, if this is a child that has not used the heap yet. */
static inline struct extmem_state *extmem_heap_last_state(const struct extmem_heap *heap)
{
	/* Pairs with the release store in extmem_state_init(). */
	return extmem_page_state(__atomic_load_n(&heap->page, __ATOMIC_ACQUIRE));
}

static inline bool extmem_holds(const struct extmem_state *state)
{
	return LOAD(state->gate.holder) == __builtin_thread_pointer();
}

static inline uint64_t extmem_state_due(const struct extmem_state *state)
{
	uint64_t due = LOAD(state->signal.due), check_at = LOAD(state->signal.check_at);

	return MIN(due, check_at);
}

#define extmem_count(state, field, n)	ATOMIC_ADD(extmem_state_page(state)->stats.field, n)

void extmem_state_init(struct extmem_state *state, struct extmem_heap *heap);
void extmem_state_stop(struct extmem_state *state);
void extmem_state_add_type(struct extmem_state *state, struct extmem_type *type);
void extmem_state_flag(struct extmem_state *state, uint32_t flag, bool set);

static inline void extmem_lock(struct extmem_state *state)
{
	pthread_mutex_lock(&state->lock);
}

void extmem_unlock(struct extmem_state *state);
void extmem_mute(struct extmem_state *state);
void extmem_unmute(struct extmem_state *state);

#endif /* EXTMEM_CORE_STATE_H */
