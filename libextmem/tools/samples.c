// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/* Copies the preload's samples out of a process, which may have written anything over them. */
#include <string.h>

#include "holdings.h"

#define PRELOAD_NAME	"/libextmem-preload"
#define MAX_DATA_BYTES	(1 << 20)
/* Enough for 256 GiB. A table that seems to have more has been overwritten. */
#define MAX_SAMPLES	(1 << 20)
#define KEYS_AT_ONCE	EXTMEM_LEVEL_KEYS(0)

struct reader {
	struct holdings *holdings;
	const struct target *target;
	struct extmem_samples root;
	uint64_t ranges[EXTMEM_MAX_MAPPINGS];
	size_t nr_keys;
};

static bool find_root_in(struct reader *reader, const struct area *area)
{
	size_t size = MIN(area->end - area->start, MAX_DATA_BYTES);
	g_autofree char *data = g_malloc(size);
	struct extmem_samples *root = &reader->root;

	if (!target_read(reader->target, area->start, data, size))
		return false;
	for (size_t at = 0; at + sizeof(*root) <= size; at += sizeof(uint64_t)) {
		memcpy(root, data + at, sizeof(*root));
		if (root->magic == EXTMEM_SAMPLES_MAGIC &&
		    (uintptr_t)root->self == area->start + at)
			return true;
	}
	return false;
}

/* It is looked for in memory, since the file may be in a container, or have been replaced. */
static const char *find_root(struct reader *reader)
{
	const char *why = "it was not started by 'extmemctl run', so it has no samples";
	const GArray *areas = reader->target->areas;

	for (size_t i = 0; i < areas->len; i++) {
		const struct area *area = &g_array_index(areas, struct area, i);

		if (!area->writable || !strstr(area->path, PRELOAD_NAME))
			continue;
		if (find_root_in(reader, area))
			return NULL;
		why = "its samples are overwritten, or its preload is of another version";
	}
	return why;
}

static void add_sample(struct reader *reader, uint64_t block, uint64_t address)
{
	uint64_t entry = (block - (uintptr_t)reader->root.mappings) / sizeof(*reader->ranges);
	struct holding holding = { .start = block };
	struct extmem_sample *sample = &holding.sample;
	uint64_t length;

	if (!target_read(reader->target, address, sample, sizeof(*sample)))
		return;
	sample->depth = MIN(sample->depth, EXTMEM_SAMPLE_FRAMES);
	sample->script[sizeof(sample->script) - 1] = '\0';
	if (entry < EXTMEM_MAX_MAPPINGS) {
		holding.start = extmem_range_start(reader->ranges[entry]);
		length = extmem_range_length(reader->ranges[entry]);
		sample->weight = 0;
		sample->size = 0;
	} else {
		holding.start += sample->size ? sample->offset : 0;
		length = sample->size ? !!sample->weight : sample->weight;
	}
	if (length && !__builtin_add_overflow(holding.start, length, &holding.end))
		g_array_append_val(reader->holdings->all, holding);
}

static void read_level(struct reader *reader, int level)
{
	uint64_t base = (uintptr_t)reader->root.levels[level];
	uintptr_t keys[KEYS_AT_ONCE];

	for (uintptr_t first = 0; base && first < EXTMEM_LEVEL_KEYS(level); first += KEYS_AT_ONCE) {
		if (!target_read(reader->target, base + first * sizeof(*keys), keys, sizeof(keys)))
			return;
		for (size_t i = 0; i < KEYS_AT_ONCE; i++)
			if (keys[i] && reader->nr_keys++ < MAX_SAMPLES)
				add_sample(reader, ~keys[i],
					   base + extmem_sample_offset(level, first + i));
	}
}

static const char *read_all(struct reader *reader)
{
	struct holdings *holdings = reader->holdings;
	const char *why = find_root(reader);

	if (why)
		return why;
	if (!target_read(reader->target, (uintptr_t)reader->root.libraries, holdings->libraries,
			 sizeof(holdings->libraries)) ||
	    !target_read(reader->target, (uintptr_t)reader->root.mappings, reader->ranges,
			 sizeof(reader->ranges)))
		return "it has ended, or its samples are overwritten";
	for (int i = 0; i < EXTMEM_MAX_LIBRARIES; i++)
		holdings->libraries[i].name[sizeof(holdings->libraries[i].name) - 1] = '\0';
	for (int level = 0; level < EXTMEM_SAMPLE_LEVELS; level++)
		read_level(reader, level);
	return reader->nr_keys > MAX_SAMPLES ? "it has more than a million samples" : NULL;
}

const char *samples_read(struct holdings *holdings)
{
	struct reader reader = { holdings, &holdings->target };

	return read_all(&reader);
}
