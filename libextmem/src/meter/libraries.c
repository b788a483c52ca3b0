// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/*
 * Bytes move between two slots of the page under the state's lock, and not by a charge and a
 * release. So the heap's total never changes, and pacing knows nothing of this.
 */
#include <stdio.h>
#include <string.h>

#include <extmem/preload.h>

#include "../core/state.h"
#include "libraries.h"
#include "probe.h"

#pragma weak extmem_preload

/* A type lasts as long as its heap, so a library needs this much, and an eighth of the estimate. */
#define WORTH_A_TYPE	(8 * MiB)
/* The rest of a heap's types are left to its script and its bindings. */
#define FEW_TYPES	16
/* The figures are read again when the estimate has moved this much, and a 64th. */
#define MIN_MOVE	MiB
/* Probing gets at most this fraction of the time. */
#define PROBING_SHARE	200

static struct {
	uint64_t total;			/* of the estimate, at the last reading */
	uint64_t sum, bytes[EXTMEM_MAX_LIBRARIES];

	uint64_t probed_total, probed_unseen, probed_live;
	uint64_t probe_at;		/* at the earliest */
	struct extmem_probed probed[EXTMEM_MAX_LIBRARIES];
} known;

static bool has_moved(uint64_t from, uint64_t to, uint64_t fraction)
{
	return distance(from, to) >= MAX(from / fraction, MIN_MOVE);
}

/* A large block that is never touched moves only the preload's figure. */
static bool probe_if_due(uint64_t total, uint64_t unseen)
{
	uint64_t began, live = LOAD(extmem_preload.live);

	if (!(has_moved(known.probed_total, total, 32) || has_moved(known.probed_live, live, 32)) ||
	    extmem_now() < known.probe_at)
		return false;
	began = extmem_clock_ns(CLOCK_THREAD_CPUTIME_ID);
	extmem_probe(extmem_preload.samples, WORTH_A_TYPE, known.probed);
	known.probed_total = total;
	known.probed_unseen = unseen;
	known.probed_live = live;
	known.probe_at =
		extmem_now() + (extmem_clock_ns(CLOCK_THREAD_CPUTIME_ID) - began) * PROBING_SHARE;
	return true;
}

/* Between probings, those that map are taken to have had all the change, each by its size. */
static double growth_since_probing(uint64_t unseen)
{
	uint64_t mapped = 0;

	for (int i = 0; i < EXTMEM_MAX_LIBRARIES; i++)
		mapped += known.probed[i].mapped;
	return mapped > known.probed_unseen / 2 ?
	       (double)minus(mapped + unseen, known.probed_unseen) / (double)mapped : 1;
}

bool extmem_libraries_read(uint64_t total, uint64_t unseen)
{
	double growth;

	if (!&extmem_preload || extmem_preload.size < sizeof(extmem_preload) ||
	    extmem_preload.samples->magic != EXTMEM_SAMPLES_MAGIC)
		return false;
	if (MAX(total, known.total) < WORTH_A_TYPE ||
	    !(probe_if_due(total, unseen) || has_moved(known.total, total, 64)))
		return false;
	growth = growth_since_probing(unseen);
	known.total = total;
	known.sum = 0;
	for (int i = 0; i < EXTMEM_MAX_LIBRARIES; i++) {
		const struct extmem_library *library = &extmem_preload.samples->libraries[i];
		int64_t allocated = LOAD(library->allocated);

		known.bytes[i] = (uint64_t)(growth * (double)known.probed[i].mapped);
		if (!(LOAD(library->flags) & EXTMEM_LIBRARY_MALLOCS_HEAP))
			known.bytes[i] += minus(MAX(allocated, 0), known.probed[i].untouched);
		known.sum += known.bytes[i];
	}
	return true;
}

/* Two libraries may have one name. Returns the index of its type, or -1. */
static int type_for(struct extmem_library_types *types, struct extmem_heap *heap,
		    const struct extmem_library *library, bool may_add)
{
	struct extmem_library_type *next = &types->shown[types->count];
	char name[EXTMEM_NAME_LEN];

	if (!__atomic_load_n(&library->named, __ATOMIC_ACQUIRE))
		return -1;
	snprintf(name, sizeof(name), "%.*s", EXTMEM_MAX_NAME, library->name);
	for (unsigned int i = 0; i < types->count; i++)
		if (!strcmp(types->shown[i].type->name, name))
			return i;
	if (!may_add || types->count == MAX_LIBRARY_TYPES ||
	    LOAD(heap->page->nr_types) >= FEW_TYPES ||
	    extmem_type(heap, name, NULL, &next->type) || next->type->opts.flags)
		return -1;
	next->bytes = 0;
	return types->count++;
}

static void add_to(struct extmem_state *state, const struct extmem_type *type, int64_t bytes)
{
	ATOMIC_ADD(extmem_state_page(state)->types[type->index].remote_bytes, bytes);
	ATOMIC_ADD(state->tally.remote_seen[type->index], bytes);
}

void extmem_libraries_show(struct extmem_library_types *types, struct extmem_type *unreported,
			   uint64_t part, uint64_t total)
{
	struct extmem_state *state = extmem_heap_last_state(unreported->heap);
	double fraction = (double)part / (double)MAX(MAX(total, known.sum), 1);
	uint64_t wanted[MAX_LIBRARY_TYPES] = { 0 };

	if (!extmem_state_usable(state))
		return;
	for (int i = 0; part && i < EXTMEM_MAX_LIBRARIES; i++) {
		uint64_t bytes = (uint64_t)(fraction * (double)known.bytes[i]);
		int index = !bytes ? -1 : type_for(types, unreported->heap,
						   &extmem_preload.samples->libraries[i],
						   bytes >= MAX(WORTH_A_TYPE, part / 8));

		if (index >= 0)
			wanted[index] += bytes;
	}
	extmem_lock(state);
	for (unsigned int i = 0; i < types->count; i++) {
		int64_t change = wanted[i] - types->shown[i].bytes;

		add_to(state, unreported, -change);
		add_to(state, types->shown[i].type, change);
		types->shown[i].bytes = wanted[i];
		types->bytes += change;
	}
	extmem_unlock(state);
}
