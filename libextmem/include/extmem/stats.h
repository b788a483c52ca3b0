/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* A heap's figures. Include <extmem.h>. */
#ifndef EXTMEM_STATS_H
#define EXTMEM_STATS_H

/**
 * enum extmem_mode - where a heap's ceiling comes from
 * @EXTMEM_MODE_MODULE: the kernel module.
 * @EXTMEM_MODE_ALONE: the cgroup files and ``/proc/meminfo``.
 * @EXTMEM_MODE_OBSERVE: nowhere; the heap counts and is shown, but never asks.
 * @EXTMEM_MODE_OFF: as observe, and invisible outside the process.
 */
enum extmem_mode {
	EXTMEM_MODE_MODULE,
	EXTMEM_MODE_ALONE,
	EXTMEM_MODE_OBSERVE,
	EXTMEM_MODE_OFF,
};

/**
 * struct extmem_stats - a heap's figures
 * @size: ``sizeof(struct extmem_stats)``.
 * @mode: where the ceiling comes from.
 * @stalled: a collection that answered %EXTMEM_LATE has not ended within a second.
 * @why: a sentence that explains @mode. For each thing that extmem lacks in this
 *	process, such as a denied system call, a semicolon and a clause follow.
 * @id: the module's number for the heap; 0 without the module.
 * @bytes: the bytes that are charged now.
 * @objects: the number of charges that are not empty.
 * @uncounted_bytes: the bytes in types that have %EXTMEM_TYPE_UNCOUNTED.
 * @floor: the lowest @bytes since the last collection.
 * @headroom: the growth above @floor at which the heap would like to collect.
 * @ceiling: the @bytes that the limits and the budget allow; 0 if unknown.
 * @room: what is left under the tightest limit.
 * @peak_bytes: the highest @bytes.
 * @requests: collections asked for.
 * @collections: collections run for them.
 * @full_collections: those of them that were full.
 * @futile_collections: full ones that gave back under an eighth of the growth.
 * @freed_bytes: what collections gave back.
 * @collect_ns: the time spent in ``collect``.
 * @max_pause_ns: the longest single call of it.
 * @slices: calls that answered %EXTMEM_MORE.
 * @trims: calls of ``trim``.
 * @errors: sizes and deltas refused.
 * @violations: safe points refused.
 * @zone_bytes: growth inside zones.
 * @valve_firings: conservative collections run by extmem_valve().
 * @valve_in_cycle: those of them during a parked or unfinished collection.
 * @max_poll_wait_bytes: the most growth while a request waited for a safe point.
 * @candidates: tracked objects that await a check.
 * @candidate_overflows: candidates that were dropped or refused at the bound.
 * @verified_polls: safe points checked under ``EXTMEM_VERIFY``.
 */
struct extmem_stats {
	size_t size;
	enum extmem_mode mode;
	bool stalled;
	char why[160];
	uint64_t id;
	uint64_t bytes;
	uint64_t objects;
	uint64_t uncounted_bytes;
	uint64_t floor;
	uint64_t headroom;
	uint64_t ceiling;
	uint64_t room;
	uint64_t peak_bytes;
	uint64_t requests;
	uint64_t collections;
	uint64_t full_collections;
	uint64_t futile_collections;
	uint64_t freed_bytes;
	uint64_t collect_ns;
	uint64_t max_pause_ns;
	uint64_t slices;
	uint64_t trims;
	uint64_t errors;
	uint64_t violations;
	uint64_t zone_bytes;
	uint64_t valve_firings;
	uint64_t valve_in_cycle;
	uint64_t max_poll_wait_bytes;
	uint64_t candidates;
	uint64_t candidate_overflows;
	uint64_t verified_polls;
};

/**
 * extmem_stats() - read a heap's figures, on any thread
 * @heap: the heap.
 * @stats: receives them.
 *
 * Return: 0, ``-EINVAL`` or ``-ESHUTDOWN``.
 */
EXTMEM_API int extmem_stats(struct extmem_heap *heap, struct extmem_stats *stats);

/**
 * extmem_stats_field() - walk the numbers in &struct extmem_stats by name
 * @stats: the figures.
 * @index: from 0.
 * @value: receives the number.
 *
 * Return: the member's name, or NULL after the last.
 */
EXTMEM_API const char *extmem_stats_field(const struct extmem_stats *stats, unsigned int index,
					  uint64_t *value);

/**
 * struct extmem_type_stats - a type's figures
 * @size: ``sizeof(struct extmem_type_stats)``.
 * @name: its name, which lasts as long as the heap.
 * @bytes: the bytes that are charged now.
 * @objects: the number of charges that are not empty.
 * @flags: as in &struct extmem_type_opts.
 */
struct extmem_type_stats {
	size_t size;
	const char *name;
	uint64_t bytes;
	uint64_t objects;
	uint64_t flags;
};

/**
 * extmem_type_stats() - read a type's figures, on any thread
 * @heap: the heap.
 * @index: from 0, in the order of creation.
 * @stats: receives them.
 *
 * Return: 0, ``-ENOENT`` after the last type, ``-EINVAL`` or ``-ESHUTDOWN``.
 */
EXTMEM_API int extmem_type_stats(struct extmem_heap *heap, unsigned int index,
				 struct extmem_type_stats *stats);

/**
 * struct extmem_room - the tightest limit that this process can see in files
 * @size: ``sizeof(struct extmem_room)``.
 * @limit: the limit, or the host's memory.
 * @room: what is left under it, less a safety margin.
 * @cgroup_version: 1 or 2 if the limit is a cgroup's, 0 if it is the host's.
 */
struct extmem_room {
	size_t size;
	uint64_t limit;
	uint64_t room;
	uint64_t cgroup_version;
};

/**
 * extmem_room() - measure room as a heap does without the module
 * @room: receives it.
 *
 * Return: 0, or a negative errno if nothing could be read.
 */
EXTMEM_API int extmem_room(struct extmem_room *room);

/**
 * extmem_mode_name() - name a mode
 * @mode: the mode.
 *
 * Return: a lower-case word.
 */
EXTMEM_API const char *extmem_mode_name(enum extmem_mode mode);

#endif /* EXTMEM_STATS_H */
