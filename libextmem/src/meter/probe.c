// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/*
 * A library's mappings and large blocks are laid end to end, and a fixed number of evenly spaced
 * pages is looked up. Not by mincore(), for which systemd's usual filter of calls kills a service.
 */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "../base/util.h"
#include "probe.h"

#define PROBES		256
#define PAGE_PRESENT	((uint64_t)1 << 63)

struct probing {
	const struct extmem_samples *samples;
	struct extmem_probed *probed;
	uint64_t least;
	int pagemap;
};

struct extent {
	uint64_t start, length;
	bool is_mapping;
	struct extmem_probed *probed;
};

/* Other threads change the table meanwhile, which can only put a probe in the wrong place. */
static struct extent extent_of(const struct probing *probing, uintptr_t block,
			       const struct extmem_sample *sample)
{
	const struct extmem_samples *samples = probing->samples;
	uintptr_t entry = (block - (uintptr_t)samples->mappings) / sizeof(*samples->mappings);
	uint8_t library = LOAD(sample->library), flags = LOAD(samples->libraries[library].flags);
	struct extent extent = { block, 0, entry < EXTMEM_MAX_MAPPINGS, &probing->probed[library] };

	if (extent.is_mapping && !flags) {
		uint64_t range = LOAD(samples->mappings[entry]);

		extent.start = extmem_range_start(range);
		extent.length = extmem_range_length(range);
	} else if (!extent.is_mapping && !(flags & EXTMEM_LIBRARY_MALLOCS_HEAP) &&
		   !LOAD(sample->size) && LOAD(sample->counted)) {
		extent.length = LOAD(sample->weight);
	}
	return extent;
}

static void each_extent(struct probing *probing,
			void (*visit)(struct probing *probing, struct extent extent))
{
	for (int level = 0; level < EXTMEM_SAMPLE_LEVELS; level++) {
		/* Pairs with the preload's release, after it has mapped the level. */
		uintptr_t *keys =
			__atomic_load_n(&probing->samples->levels[level], __ATOMIC_ACQUIRE);

		for (uintptr_t i = 0; keys && i < EXTMEM_LEVEL_KEYS(level); i++) {
			const void *sample = (char *)keys + extmem_sample_offset(level, i);
			uintptr_t key = LOAD(keys[i]);

			if (key)
				visit(probing, extent_of(probing, ~key, sample));
		}
	}
}

static void add_up(struct probing *probing __attribute__((unused)), struct extent extent)
{
	extent.probed->total += extent.length;
	extent.probed->next = extent.probed->total / PROBES / 2;
}

static void look_up(struct probing *probing, struct extent extent)
{
	struct extmem_probed *probed = extent.probed;
	uint64_t stride = probed->total / PROBES, entry;

	if (probed->total < probing->least || extent.length > probed->total)
		return;
	for (; probed->next < extent.length; probed->next += stride) {
		off_t at = (extent.start + probed->next) / getpagesize() * sizeof(entry);

		if (pread(probing->pagemap, &entry, sizeof(entry), at) != sizeof(entry))
			continue;
		if (extent.is_mapping && entry & PAGE_PRESENT)
			probed->mapped += stride;
		else if (!extent.is_mapping && !(entry & PAGE_PRESENT))
			probed->untouched += stride;
	}
	probed->next -= extent.length;
}

void extmem_probe(const struct extmem_samples *samples, uint64_t least,
		  struct extmem_probed probed[EXTMEM_MAX_LIBRARIES])
{
	struct extmem_saved saved = extmem_save();
	struct probing probing = { samples, probed, least,
				   open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC) };

	memset(probed, 0, EXTMEM_MAX_LIBRARIES * sizeof(*probed));
	if (probing.pagemap >= 0) {
		each_extent(&probing, add_up);
		each_extent(&probing, look_up);
		close(probing.pagemap);
	}
	extmem_restore(saved);
}
