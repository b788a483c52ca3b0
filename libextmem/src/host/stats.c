// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
#include <stdio.h>

#include "../base/error.h"
#include "../base/settings.h"
#include "../core/request.h"
#include "counters.h"
#include "decode.h"
#include "sources.h"

#define FIELD(member, ...)	{ #member, offsetof(struct extmem_stats, member) },

static const struct {
	const char *name;
	size_t offset;
} fields[] = {
	FIELD(id) FIELD(bytes) FIELD(objects) FIELD(uncounted_bytes) FIELD(floor) FIELD(headroom)
	FIELD(ceiling) FIELD(room) EXTMEM_COUNTERS(FIELD) FIELD(verified_polls)
};

#define COPY_COUNTER(member, ...)	(stats->member = LOAD(page->stats.member)),

static void read_page(struct extmem_page *page, struct extmem_stats *stats)
{
	struct extmem_sums sums;

	EXTMEM_COUNTERS(COPY_COUNTER) extmem_page_sums(page, &sums);
	stats->bytes = sums.bytes;
	stats->objects = sums.objects;
	stats->uncounted_bytes = sums.uncounted_bytes;
	stats->headroom = LOAD(page->headroom);
	stats->stalled = LOAD(page->flags) & EXTMEM_HEAP_F_STALLED;
}

static void read_state(struct extmem_state *state, struct extmem_stats *stats)
{
	bool registered = state->ceiling.reading.registered;

	stats->id = registered ? LOAD(extmem_state_page(state)->id) : 0;
	stats->floor = state->pace.floor;
	stats->verified_polls = LOAD(state->verified_polls);
	if (extmem_only_counting()) {
		stats->mode = extmem_settings.mode;
		snprintf(stats->why, sizeof(stats->why), "EXTMEM_MODE is %s",
			 extmem_mode_name(stats->mode));
		return;
	}
	stats->mode = registered ? EXTMEM_MODE_MODULE : EXTMEM_MODE_ALONE;
	stats->ceiling = extmem_ceiling(state) % MAX_TOTAL;
	stats->room = extmem_ceiling_room(state) % MAX_TOTAL;
}

int extmem_stats(struct extmem_heap *heap, struct extmem_stats *out)
{
	struct extmem_state *state = extmem_heap_state(heap);
	struct extmem_stats stats = { 0 };

	if (!state)
		return -ESHUTDOWN;
	extmem_sources_explain(state, stats.why, sizeof(stats.why));
	extmem_lock(state);
	/* A notification that was just read would have woken the loop. */
	extmem_review(state);
	read_page(extmem_state_page(state), &stats);
	read_state(state, &stats);
	extmem_unlock(state);
	extmem_append_lacks(stats.why, sizeof(stats.why));
	return extmem_copy_out(out, &stats, sizeof(stats));
}

const char *extmem_stats_field(const struct extmem_stats *stats, unsigned int index,
			       uint64_t *value)
{
	if (index >= ARRAY_SIZE(fields) ||
	    (stats->size && fields[index].offset + sizeof(*value) > stats->size))
		return NULL;
	memcpy(value, (const char *)stats + fields[index].offset, sizeof(*value));
	return fields[index].name;
}

int extmem_type_stats(struct extmem_heap *heap, unsigned int index, struct extmem_type_stats *out)
{
	struct extmem_state *state = extmem_heap_state(heap);
	struct extmem_type_stats stats;
	struct extmem_figures figures[EXTMEM_PAGE_TYPES];

	if (!state)
		return -ESHUTDOWN;
	if (index >= extmem_page_figures(extmem_state_page(state), figures))
		return -ENOENT;
	stats = (struct extmem_type_stats){
		.name = heap->types[index].name,
		.flags = heap->types[index].opts.flags,
		.bytes = figures[index].bytes,
		.objects = figures[index].objects,
	};
	return extmem_copy_out(out, &stats, sizeof(stats));
}
