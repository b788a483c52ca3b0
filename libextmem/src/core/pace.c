// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/*
 * The square-root rule of MemBalancer (Kirisame, Shenoy and Panchekha, 2022),
 * on growth above the floor, with measured costs, and young collections first.
 */
#include "../base/util.h"
#include "pace.h"

#define MIN_HEADROOM		(4 * MiB)
#define MIN_FULL_HEADROOM	(32 * MiB)	/* where there is a young kind */
#define MAX_HEADROOM		(128 * MiB)	/* or a quarter of the floor */
#define MAX_YOUNG_HEADROOM	(80 * MiB)
#define MAX_RATE		(48 * MiB)
#define COLD_NS			(20 * MSEC)	/* that running for the first time may add */
#define MAX_STAND_INS		3
#define PRICE_MIB		4096		/* memory that is worth a whole CPU */

/* A loop, because libm would be a dependency for this alone. */
static uint64_t square_root(uint64_t square)
{
	uint64_t root = 0;

	for (uint64_t bit = 1ULL << 31; bit; bit >>= 1)
		if ((root | bit) * (root | bit) <= square)
			root |= bit;
	return root;
}

static uint64_t balance(uint64_t rate, uint64_t cost_ns)
{
	uint64_t during = MIN(rate, MAX_RATE) * (MIN(cost_ns, 10 * SEC) / 1000) / 1000000;

	return square_root(PRICE_MIB * MiB * during);
}

static uint64_t max_headroom(const struct extmem_pace *pace)
{
	return MAX(MAX_HEADROOM, pace->full_floor / 4);
}

/* The garbage that a collection of @kind has to free, to be worth its cost. */
uint64_t extmem_pace_worth(const struct extmem_pace *pace, enum extmem_kind kind)
{
	uint64_t least = pace->has_young ? MIN_FULL_HEADROOM : MIN_HEADROOM;

	if (kind == EXTMEM_YOUNG)
		return clamp(pace->balance[EXTMEM_YOUNG], MIN_HEADROOM, MAX_YOUNG_HEADROOM);
	return clamp(pace->balance[EXTMEM_FULL], least, max_headroom(pace));
}

static uint64_t full_headroom(const struct extmem_pace *pace)
{
	uint64_t headroom = MAX(extmem_pace_worth(pace, EXTMEM_FULL), pace->full_floor / 4);

	/* A live set that only grows is let quadruple, but never past the usual bound. */
	if (pace->futile_floor)
		headroom = MAX(headroom, 3 * pace->full_floor);
	return MIN(headroom, max_headroom(pace));
}

/* A runtime may answer each request for a young collection with a full one. */
static bool tries_young(const struct extmem_pace *pace)
{
	return pace->has_young && pace->futile_stand_ins < MAX_STAND_INS;
}

/* The growth at which a full collection is due, or UINT64_MAX. */
static uint64_t growth_until_full(const struct extmem_pace *pace)
{
	uint64_t residue = pace->floor - pace->full_floor, headroom = full_headroom(pace);

	if (pace->fixed)
		return pace->fixed;
	if (!tries_young(pace))
		return headroom;
	if (residue > headroom)
		return 0;
	if (pace->young_is_futile && pace->metered)
		return headroom - residue;
	return residue >= MIN_FULL_HEADROOM ? headroom + MIN_FULL_HEADROOM - residue : UINT64_MAX;
}

uint64_t extmem_pace_headroom(const struct extmem_pace *pace)
{
	uint64_t young = extmem_pace_worth(pace, EXTMEM_YOUNG);

	if (pace->fixed || !tries_young(pace))
		return growth_until_full(pace);
	return MIN(MAX(young, pace->floor - pace->full_floor), growth_until_full(pace));
}

enum extmem_kind extmem_pace_kind(const struct extmem_pace *pace, uint64_t total)
{
	if (pace->fixed || !tries_young(pace) ||
	    minus(total, pace->floor) >= growth_until_full(pace))
		return EXTMEM_FULL;
	return EXTMEM_YOUNG;
}

/* Late finalizers, and memory that is freed by hand, lower the floors. */
void extmem_pace_follow(struct extmem_pace *pace, uint64_t total)
{
	pace->floor = MIN(pace->floor, total);
	pace->excused = MIN(pace->excused, total);
	pace->full_floor = MIN(pace->full_floor, total);
	if (total < pace->futile_floor - pace->futile_floor / 8) {
		pace->futile_floor = 0;
		pace->futile_stand_ins = 0;
	}
	if (total < pace->squeeze_floor)
		pace->squeeze_floor = 0;
}

/*
 * No ceiling is obeyed below this. The step widens while collecting does not help,
 * so that a live set which cannot fit meets its limit and does not spin short of it.
 */
uint64_t extmem_pace_least_ceiling(const struct extmem_pace *pace)
{
	uint64_t squeezed = pace->squeeze_floor ? minus(pace->floor, pace->squeeze_floor) : 0;

	return pace->floor + MAX(MiB, squeezed / 8);
}

static uint64_t smooth(uint64_t old, uint64_t new)
{
	return old ? old / 2 + new / 2 : new;
}

/* The slope between this collection and the last, if their sizes differ enough to tell. */
static void learn_freeing(struct extmem_cost *cost, uint64_t ns, uint64_t mib)
{
	if (!cost->last_ns)
		return;
	if (mib > 2 * cost->last_mib)
		cost->ns_per_mib = minus(ns, cost->last_ns) / (mib - cost->last_mib);
	else if (cost->last_mib > 2 * mib)
		cost->ns_per_mib = minus(cost->last_ns, ns) / (cost->last_mib - mib);
	/* A heap that grew between them looks like a slope too, but freeing was part of both. */
	cost->ns_per_mib = MIN(cost->ns_per_mib, ns / MAX(mib, 1));
	cost->ns_per_mib = MIN(cost->ns_per_mib, cost->last_ns / MAX(cost->last_mib, 1));
}

/*
 * Freeing takes as long in few collections as in many, so it earns no headroom.
 * If it did, each larger collection would justify a still larger one.
 */
static void learn_cost(struct extmem_cost *cost, const struct extmem_outcome *outcome)
{
	uint64_t ns = outcome->cost_ns, mib = minus(outcome->before, outcome->left) / MiB, fixed;

	learn_freeing(cost, ns, mib);
	/* One slow collection is not the rule. */
	fixed = MIN(ns - mib * cost->ns_per_mib, cost->last_ns - cost->last_mib * cost->ns_per_mib);
	/* But a second opinion on a long, full one costs too much. */
	if (outcome->asked == EXTMEM_FULL && !cost->last_ns)
		fixed = minus(ns, COLD_NS);
	cost->fixed_ns = smooth(cost->fixed_ns, fixed);
	cost->last_ns = ns;
	cost->last_mib = mib;
}

static void learn(struct extmem_pace *pace, const struct extmem_outcome *outcome)
{
	double rate = (double)outcome->growth * (double)SEC / (double)MAX(outcome->elapsed_ns, 1);

	pace->rate = smooth(pace->rate, rate < (double)MAX_RATE ? (uint64_t)rate : MAX_RATE);
	/* If asking for a young collection brings a full one, that is what it costs. */
	for (int kind = outcome->asked; kind <= (int)outcome->kind; kind++)
		learn_cost(&pace->cost[kind], outcome);
	for (int kind = EXTMEM_YOUNG; kind <= EXTMEM_FULL; kind++)
		pace->balance[kind] = balance(pace->rate, pace->cost[kind].fixed_ns);
	/* Memory that is reused while it is still in the cache pays for most of the difference. */
	if (outcome->kind == EXTMEM_YOUNG)
		pace->balance[EXTMEM_YOUNG] /= 2;
}

/* Returns whether it was a futile full collection. */
bool extmem_pace_collected(struct extmem_pace *pace, const struct extmem_outcome *outcome)
{
	bool futile = minus(outcome->before, outcome->left) < outcome->full_growth / 8 &&
		      (!outcome->freed_unseen || outcome->at_ceiling);

	learn(pace, outcome);
	extmem_pace_rebase(pace, outcome->kind, outcome->left);
	pace->young_is_futile = outcome->kind == EXTMEM_YOUNG &&
				minus(outcome->before, outcome->left) < outcome->growth / 8;
	if (outcome->kind == EXTMEM_YOUNG || !futile)
		pace->futile_stand_ins = 0;
	else if (outcome->asked == EXTMEM_YOUNG)
		pace->futile_stand_ins++;
	if (outcome->kind == EXTMEM_YOUNG)
		return false;
	pace->futile_floor = futile ? outcome->left : 0;
	if (!futile || !outcome->at_ceiling)
		pace->squeeze_floor = 0;
	else if (!pace->squeeze_floor)
		pace->squeeze_floor = outcome->left;
	return futile;
}

/* Growth counts from @total again. Alone, it is for a collection that teaches nothing. */
void extmem_pace_rebase(struct extmem_pace *pace, enum extmem_kind kind, uint64_t total)
{
	if (kind == EXTMEM_YOUNG && !pace->has_young)
		return;
	pace->floor = total;
	pace->excused = 0;
	if (kind == EXTMEM_FULL)
		pace->full_floor = total;
	extmem_pace_follow(pace, total);
}
