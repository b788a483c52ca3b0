/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/*
 * The total at which a heap must collect, whatever its headroom says:
 *
 *	ceiling = max(least, min(share, budget))
 *
 * The share is the heap's part of the room under its limits. The module keeps it up to
 * date in the page; without the module it comes from the last look at the files. The
 * budget is what EXTMEM_BUDGET leaves after the process's other heaps. The least is a
 * little above the floor, so that a heap with no room still gets work done.
 */
#ifndef EXTMEM_CORE_CEILING_H
#define EXTMEM_CORE_CEILING_H

#include "heap.h"
#include "tally.h"

/* What a look at the limits found. */
struct extmem_reading {
	bool registered;	/* the module writes a share and the room into the page */
	uint64_t room;		/* by the files; with the module, only if they show more */
	uint64_t max_grant;	/* the most of it to count on; 0 if the files say nothing */
	uint64_t resident;	/* the process's anonymous memory; 0 if it does not matter */
	uint64_t others;	/* and what the rest have under the same limit */
	uint64_t step;		/* the growth after which to look again */
	uint64_t look_at;	/* and the time, or NEVER */
	bool look_if_empty;	/* by the time too if the heap has reported next to nothing */
};

struct extmem_ceiling {
	struct extmem_reading reading;
	uint64_t own_share;	/* worked out from it, or 0 */
	uint64_t unreported;	/* resident memory less the total, as the heap last collected */
	bool knows_unreported;
	uint64_t looked_total;	/* the lowest total since then */
	enum extmem_look wanted;	/* what the next safe point has to do first */
	uint64_t wanted_total;	/* the total when a charge reached the share */
	uint64_t budget;
	uint64_t largest_charge;	/* since the last collection; it needs no lock */
};

#define EXTMEM_NO_CEILING \
	((struct extmem_ceiling){ { .step = MAX_TOTAL, .look_at = NEVER }, .budget = MAX_TOTAL })

/* How far a heap may grow on one reading of a shrinking @room. */
static inline uint64_t extmem_ceiling_step(uint64_t room)
{
	return clamp(room / 32, GRAIN, 4 * MiB);
}

/* A charge this large needs a margin of its own under a limit. */
#define LARGE_CHARGE	MiB

void extmem_ceiling_note_charge(struct extmem_state *state, uint64_t bytes);

/* All the rest under the state's lock. */
void extmem_ceiling_collected(struct extmem_state *state);
void extmem_ceiling_take(struct extmem_state *state, const struct extmem_reading *reading,
			 uint64_t total);
void extmem_ceiling_follow_budget(struct extmem_state *state, uint64_t total);
uint64_t extmem_ceiling(struct extmem_state *state);
bool extmem_ceiling_is_budget(struct extmem_state *state);
bool extmem_ceiling_is_stale(struct extmem_state *state, uint64_t total);
uint64_t extmem_ceiling_trigger(struct extmem_state *state, uint64_t total);
uint64_t extmem_ceiling_look_at(struct extmem_state *state);
uint64_t extmem_ceiling_room(struct extmem_state *state);

#endif /* EXTMEM_CORE_CEILING_H */
