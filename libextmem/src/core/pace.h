/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* When a collection is worth its cost. No I/O, no clock: the tests drive it with a simulation. */
#ifndef EXTMEM_PACE_H
#define EXTMEM_PACE_H

#include <extmem.h>

/* What is known of one kind of collection. All are 0 until one has run. */
struct extmem_cost {
	uint64_t fixed_ns;	/* smoothed, and without the time that goes into freeing */
	uint64_t ns_per_mib;	/* that is freed */
	uint64_t last_ns, last_mib;
};

struct extmem_pace {
	bool has_young;
	bool metered;		/* its total is resident memory, which keeps any overshoot */
	bool young_is_futile;	/* the last one freed next to nothing */
	unsigned int futile_stand_ins;	/* full collections in a row, in place of young ones */
	uint64_t fixed;		/* a headroom that replaces the rule */
	uint64_t floor;
	uint64_t excused;	/* where growth counts from after a declined request, or 0 */
	uint64_t full_floor;	/* the lowest total since the last full collection */
	uint64_t futile_floor;	/* what that one left if it was futile, or 0 */
	uint64_t squeeze_floor;	/* the floor when collections at the ceiling became futile */
	struct extmem_cost cost[2];	/* by kind */
	uint64_t rate;		/* of growth, in bytes a second */
	uint64_t balance[2];	/* by kind: the headroom that its cost justifies */
};

/* One finished collection. */
struct extmem_outcome {
	enum extmem_kind asked;
	enum extmem_kind kind;	/* what was done, which may be more */
	bool at_ceiling;
	uint64_t before;	/* the total as it began */
	uint64_t left;		/* how much of that survived */
	uint64_t growth;	/* how far it was above the floor */
	uint64_t full_growth;	/* and above the full floor */
	uint64_t cost_ns;
	uint64_t elapsed_ns;	/* since the one before */
	bool freed_unseen;	/* it freed memory that still counts in the total */
};

void extmem_pace_follow(struct extmem_pace *pace, uint64_t total);
uint64_t extmem_pace_worth(const struct extmem_pace *pace, enum extmem_kind kind);
uint64_t extmem_pace_headroom(const struct extmem_pace *pace);
enum extmem_kind extmem_pace_kind(const struct extmem_pace *pace, uint64_t total);
uint64_t extmem_pace_least_ceiling(const struct extmem_pace *pace);
bool extmem_pace_collected(struct extmem_pace *pace, const struct extmem_outcome *outcome);
void extmem_pace_rebase(struct extmem_pace *pace, enum extmem_kind kind, uint64_t total);

#endif /* EXTMEM_PACE_H */
