// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
#include <assert.h>
#include <stdio.h>
#include <string.h>

#include "heap.h"

/* The numbers in struct extmem_stats. From peak_bytes on they are also in the page's order. */
static const char *const fields[] = {
	"id", "bytes", "objects", "uncounted_bytes", "floor", "headroom", "ceiling", "room",
	"peak_bytes", "requests", "collections", "full_collections", "futile_collections",
	"freed_bytes", "collect_ns", "max_pause_ns", "slices", "trims", "errors", "violations",
	"zone_bytes", "valve_firings", "valve_in_cycle", "max_poll_wait_bytes", "candidates",
	"candidate_overflows", "verified_polls",
};

static_assert(sizeof(struct extmem_stats) - offsetof(struct extmem_stats, id) ==
	      ARRAY_SIZE(fields) * sizeof(uint64_t), "each number has a name");

static void read_page(struct extmem_state *state, struct extmem_stats *stats)
{
	struct extmem_page *page = extmem_state_page(state);
	unsigned int nr_types = __atomic_load_n(&page->nr_types, __ATOMIC_ACQUIRE);
	uint64_t *to = (uint64_t *)((char *)stats + offsetof(struct extmem_stats, peak_bytes));
	const __u64 *from = (const __u64 *)&page->stats;

	for (size_t i = 0; i < offsetof(struct extmem_page_stats, reserved) / sizeof(*from); i++)
		to[i] = LOAD(from[i]);
	for (struct extmem_page_type *slot = page->types; nr_types--; slot++)
		if (!slot->flags)
			stats->objects += extmem_figure(&slot->objects, &slot->remote_objects);
	stats->bytes = extmem_state_bytes(state, false);
	stats->uncounted_bytes = extmem_state_bytes(state, true);
	stats->id = state->limits.family ? LOAD(page->id) : 0;
}

static void read_limits(struct extmem_state *state, struct extmem_stats *stats)
{
	stats->mode = state->limits.family ? EXTMEM_MODE_MODULE : EXTMEM_MODE_ALONE;
	memcpy(stats->why, state->limits.why, sizeof(stats->why));
	if (extmem_only_counting()) {
		stats->mode = extmem_settings.mode;
		snprintf(stats->why, sizeof(stats->why), "EXTMEM_MODE is %s",
			 extmem_mode_name(stats->mode));
		return;
	}
	stats->ceiling = extmem_limits_ceiling(state) % MAX_TOTAL;
	stats->room = extmem_limits_room(state) % MAX_TOTAL;
}

int extmem_stats(struct extmem_heap *heap, struct extmem_stats *stats)
{
	struct extmem_state *state = extmem_heap_state(heap);
	struct extmem_saved saved;

	if (stats->size < sizeof(*stats))
		return -EINVAL;
	if (!state)
		return -ESHUTDOWN;
	*stats = (struct extmem_stats){ .size = stats->size };

	saved = extmem_lock(state);
	/* So that the mode is true even of a heap that has not charged since the module came. */
	if (!LOAD(heap->ended))
		extmem_link_receive(state);
	extmem_total(state, 0);
	read_page(state, stats);
	read_limits(state, stats);
	stats->floor = state->pace.floor;
	stats->headroom = extmem_pace_headroom(&state->pace);
	stats->verified_polls = LOAD(state->verified_polls);
	stats->stalled = state->cycle.phase == PHASE_LATE &&
			 extmem_clock_ns(CLOCK_MONOTONIC) - state->cycle.late_since >= SEC;
	/* A notification that was just read would have woken the loop. */
	if (LOAD(extmem_state_page(state)->pending) && !LOAD(heap->ended))
		extmem_review(state);
	extmem_unlock(state, saved);
	return 0;
}

const char *extmem_stats_field(const struct extmem_stats *stats, unsigned int index,
			       uint64_t *value)
{
	if (index >= ARRAY_SIZE(fields))
		return NULL;
	memcpy(value,
	       (const char *)stats + offsetof(struct extmem_stats, id) + index * sizeof(*value),
	       sizeof(*value));
	return fields[index];
}

int extmem_type_stats(struct extmem_heap *heap, unsigned int index, struct extmem_type_stats *stats)
{
	struct extmem_state *state = extmem_heap_state(heap);
	struct extmem_page_type *slot;

	if (stats->size < sizeof(*stats))
		return -EINVAL;
	if (!state)
		return -ESHUTDOWN;
	if (index >= __atomic_load_n(&extmem_state_page(state)->nr_types, __ATOMIC_ACQUIRE))
		return -ENOENT;
	slot = &extmem_state_page(state)->types[index];
	stats->name = heap->types[index].name;
	stats->flags = heap->types[index].opts.flags;
	stats->bytes = extmem_figure(&slot->bytes, &slot->remote_bytes);
	stats->objects = extmem_figure(&slot->objects, &slot->remote_objects);
	return 0;
}

const char *extmem_mode_name(enum extmem_mode mode)
{
	static const char *const names[] = { "module", "alone", "observe", "off" };

	return mode < ARRAY_SIZE(names) ? names[mode] : "unknown";
}

const char *extmem_reason_name(enum extmem_reason reason)
{
	static const char *const names[] = { "growth", "parked", "seed", "ceiling", "budget",
					     "reserve", "pressure", "systemd", "operator" };

	return reason < ARRAY_SIZE(names) ? names[reason] : "unknown";
}
