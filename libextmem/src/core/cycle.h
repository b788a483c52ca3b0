/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/*
 * One collection, from the request to what is learnt from it. This is bookkeeping under
 * the state's lock: safepoint.c makes the calls to the runtime, between these steps.
 */
#ifndef EXTMEM_CORE_CYCLE_H
#define EXTMEM_CORE_CYCLE_H

#include "heap.h"

enum extmem_phase {
	PHASE_IDLE,
	PHASE_ARMED,	/* a request waits for its first poll */
	PHASE_SLICING,	/* a parked or unfinished cycle waits for the next */
	PHASE_LATE,	/* waiting for extmem_collected() */
	PHASE_ENDING,	/* it is over, but for a trim and extmem_cycle_close() */
};

struct extmem_cycle {
	/* These start again with each request. */
	enum extmem_phase phase;
	struct extmem_request request;
	enum extmem_kind done;	/* the most that the runtime has said it collected */
	uint64_t before, floor, full_floor;	/* as it began */
	uint64_t peak;		/* since its last call of collect */
	uint64_t grown;		/* between its earlier calls */
	uint64_t waiting_from;	/* the total at arming, or after the last call */
	uint64_t waiting_since;	/* the time of either */
	uint64_t cost_ns;
	uint32_t operator_asks;	/* that the last call of collect covers */
	bool answers_pressure;	/* somebody wants the memory, so it should be trimmed */
	bool freed_unseen;		/* the meter says so, though the total has not fallen */
	bool needs_full;	/* it was young, and made no room at the ceiling */

	/* These last. */
	bool running;		/* the holder is inside a callback; only it writes this */
	bool declined;		/* a request for room was, and no full collection has run since */
	uint64_t collected_at;
	uint32_t heard[__EXTMEM_ASK_COUNT];	/* the module's asks that need no new request */
};

static inline bool extmem_cycle_awaits_poll(const struct extmem_cycle *cycle)
{
	return !cycle->running && (cycle->phase == PHASE_ARMED || cycle->phase == PHASE_SLICING);
}

static inline bool extmem_cycle_begun(const struct extmem_cycle *cycle)
{
	return cycle->running || cycle->phase > PHASE_ARMED;
}

/* What has been charged since the cycle began, and so was not its to collect. */
static inline uint64_t extmem_cycle_grown(const struct extmem_cycle *cycle)
{
	return cycle->grown + minus(cycle->peak, cycle->waiting_from);
}

void extmem_cycle_arm(struct extmem_state *state, enum extmem_kind kind, enum extmem_level level,
		      enum extmem_reason reason);
void extmem_cycle_park(struct extmem_state *state);
struct extmem_request extmem_cycle_call(struct extmem_state *state);
void extmem_cycle_called(struct extmem_state *state, uint64_t pause_ns, uint64_t cpu_ns);
void extmem_cycle_answer(struct extmem_state *state, enum extmem_answer answer);
void extmem_cycle_collected(struct extmem_state *state, enum extmem_kind kind);
bool extmem_cycle_wants_trim(struct extmem_state *state);
void extmem_cycle_close(struct extmem_state *state);

#endif /* EXTMEM_CORE_CYCLE_H */
