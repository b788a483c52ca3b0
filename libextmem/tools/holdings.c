// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/*
 * A mapping, or a large block, counts for its resident pages. A small block that was sampled
 * counts for all that it stands for, if the chosen byte is resident. Most blocks are in
 * malloc()'s pool, and what they leave of the pool's resident pages is free.
 */
#include <errno.h>
#include <string.h>

#include "../src/base/util.h"
#include "holdings.h"
#include "text.h"

/* glibc puts each heap but the first at a multiple of this. */
#define ARENA_ALIGNMENT	(64 << 20)

/* What is known of one area. */
struct tally {
	uint64_t mapped;	/* resident in mappings that have an owner */
	bool is_pool;		/* the rest of it is malloc()'s */
};

/* It declares the variable "holding". */
#define for_each_holding(holdings)							\
	for (struct holding *holding = (struct holding *)(holdings)->all->data;		\
	     holding < (struct holding *)(holdings)->all->data + (holdings)->all->len; holding++)

static bool is_mapping(const struct holding *holding)
{
	return !holding->sample.weight;
}

static unsigned int flags_of(const struct holdings *holdings, const struct holding *holding)
{
	return holdings->libraries[holding->sample.library].flags;
}

static int by_start(const void *a, const void *b)
{
	const struct holding *first = a, *second = b;

	if (first->start != second->start)
		return first->start < second->start ? -1 : 1;
	return (first->age_ns < second->age_ns) - (first->age_ns > second->age_ns);
}

/* Two overlap only if one was freed out of the preload's sight. That is the older. */
static void settle_overlap(struct holding *previous, struct holding *holding)
{
	if (previous && previous->end > holding->start) {
		if (previous->age_ns >= holding->age_ns)
			previous->end = holding->start;
		else
			holding->start = MIN(previous->end, holding->end);
	}
}

static void settle_overlaps(struct holdings *holdings)
{
	uint64_t now = g_get_monotonic_time() * 1000;
	struct holding *last[2] = {};

	for_each_holding(holdings)
		holding->age_ns = minus(now, holding->sample.born_ns);
	g_array_sort(holdings->all, by_start);
	for_each_holding(holdings) {
		settle_overlap(last[is_mapping(holding)], holding);
		if (holding->start < holding->end)
			last[is_mapping(holding)] = holding;
	}
}

/* glibc adds a word to each block, and rounds up. That is a third more for a block of 24 bytes. */
static uint64_t stands_for(const struct holdings *holdings, const struct holding *holding)
{
	uint64_t word = sizeof(size_t), size = holding->sample.size;
	uint64_t taken = MAX((size + 3 * word - 1) & -(2 * word), 4 * word);
	uint64_t weight = MIN(holding->sample.weight, holdings->target.resident);

	return holdings->has_other_malloc ? weight : (double)taken / (double)size * (double)weight;
}

static void weigh(struct holdings *holdings, struct holding *holding, struct tally *tallies)
{
	const struct target *target = &holdings->target;
	bool for_malloc = flags_of(holdings, holding) & EXTMEM_LIBRARY_ALLOCATOR;
	bool small = holding->sample.size;

	for (size_t i = target_area_from(target, holding->start); i < target->areas->len; i++) {
		const struct area *area = &g_array_index(target->areas, struct area, i);
		uint64_t bytes;

		if (area->start >= holding->end)
			break;
		bytes = target_resident(target, area, holding->start, holding->end);
		if (is_mapping(holding) && for_malloc) {
			tallies[i].is_pool = true;
		} else {
			tallies[i].is_pool |= small && bytes;
			tallies[i].mapped += is_mapping(holding) ? bytes : 0;
			holding->bytes += small && bytes ? stands_for(holdings, holding) : bytes;
		}
	}
}

/* Returns the resident bytes of malloc()'s pool. */
static uint64_t find_pool(struct holdings *holdings, struct tally *tallies)
{
	const struct target *target = &holdings->target;
	uint64_t pool = 0;

	for (size_t i = 0; i < target->areas->len; i++) {
		const struct area *area = &g_array_index(target->areas, struct area, i);

		tallies[i].is_pool |= !strcmp(area->path, "[heap]") ||
				      (!*area->path && !tallies[i].mapped &&
				       area->start % ARENA_ALIGNMENT == 0 &&
				       area->end - area->start <= ARENA_ALIGNMENT);
		if (!area->anonymous)
			holdings->file_bytes += area->resident;
		else if (tallies[i].is_pool)
			pool += minus(area->resident, tallies[i].mapped);
	}
	for_each_holding(holdings)
		holding->pooled = holding->bytes && !is_mapping(holding) &&
				  tallies[target_area_from(target, holding->start)].is_pool;
	return pool;
}

/* A sampled estimate can be more than there is room for. Returns what they then come to. */
static uint64_t fit_into(struct holdings *holdings, bool pooled, uint64_t room)
{
	uint64_t wanted = 0, given = 0;

	for_each_holding(holdings)
		wanted = sum(wanted, holding->pooled == pooled ? holding->bytes : 0);
	for_each_holding(holdings) {
		if (holding->pooled != pooled)
			continue;
		if (wanted > room)
			holding->bytes = (double)room / (double)wanted * (double)holding->bytes;
		holding->bytes = MIN(holding->bytes, room - given);
		given += holding->bytes;
	}
	return given;
}

static void keep_resident(struct holdings *holdings)
{
	size_t kept = 0;

	for_each_holding(holdings) {
		unsigned int heap = is_mapping(holding) ? EXTMEM_LIBRARY_MAPS_HEAP :
							  EXTMEM_LIBRARY_MALLOCS_HEAP;

		holding->owner = flags_of(holdings, holding) & heap ? RUNTIME_OWNER :
								      holding->sample.library;
		holdings->bytes[holding->owner] += holding->bytes;
		if (holding->bytes)
			g_array_index(holdings->all, struct holding, kept++) = *holding;
	}
	g_array_set_size(holdings->all, kept);
}

static void divide(struct holdings *holdings)
{
	g_autofree struct tally *tallies = g_new0(struct tally, holdings->target.areas->len);
	uint64_t pool, outside;

	for (int i = 0; i < EXTMEM_MAX_LIBRARIES; i++)
		holdings->has_other_malloc |=
			holdings->libraries[i].flags & EXTMEM_LIBRARY_ALLOCATOR;
	settle_overlaps(holdings);
	for_each_holding(holdings)
		weigh(holdings, holding, tallies);
	pool = find_pool(holdings, tallies);
	outside = holdings->target.resident - holdings->file_bytes - pool;
	holdings->free_bytes = pool - fit_into(holdings, true, pool);
	holdings->other_bytes = outside - fit_into(holdings, false, outside);
	keep_resident(holdings);
}

struct holdings *holdings_take(uint64_t pid, const char **why)
{
	struct holdings *holdings = g_new0(struct holdings, 1);
	int err = target_open(&holdings->target, pid);

	holdings->all = g_array_new(FALSE, FALSE, sizeof(struct holding));
	if (err == EACCES || err == EPERM)
		*why = "only one who may trace it can read its samples; try sudo";
	else if (err == ENOENT || err == ESRCH)
		*why = "there is no such process";
	else
		*why = err ? strerror(err) : samples_read(holdings);
	if (*why) {
		holdings_free(holdings);
		return NULL;
	}
	divide(holdings);
	return holdings;
}

void holdings_free(struct holdings *holdings)
{
	target_clear(&holdings->target);
	g_array_unref(holdings->all);
	g_free(holdings);
}
