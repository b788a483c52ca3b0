/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Reads figures out of a heap's page, for the module, the library and the tool.
 * The page's process can change any byte at any time, so every result is bounded.
 */
#ifndef _EXTMEM_DECODE_H
#define _EXTMEM_DECODE_H

#include <linux/extmem.h>

#include "policy.h"

struct extmem_figures {
	u64 bytes;
	u64 objects;
};

struct extmem_sums {
	u64 bytes;
	u64 objects;
	u64 uncounted_bytes;
};

static inline unsigned int extmem_page_nr_types(const struct extmem_page *page)
{
	/* Pairs with the process's release store, which follows the slot's name and flags. */
	u32 nr_types = smp_load_acquire(&page->nr_types);

	return min_t(u32, nr_types, EXTMEM_PAGE_TYPES);
}

static inline unsigned int extmem_lane_type(s32 lane)
{
	return lane & ((1 << EXTMEM_LANE_OBJECTS_SHIFT) - 1);
}

static inline s32 extmem_lane_objects(s32 lane)
{
	return ((lane >> EXTMEM_LANE_OBJECTS_SHIFT) & (2 * EXTMEM_LANE_BIAS - 1)) -
	       EXTMEM_LANE_BIAS;
}

static inline s32 extmem_lane_bytes(s32 lane)
{
	return lane >> EXTMEM_LANE_BYTES_SHIFT;
}

static inline u64 extmem_bounded(u64 sum)
{
	return (s64)sum < 0 ? 0 : min_t(u64, sum, EXTMEM_UNLIMITED);
}

static inline void extmem_add_lanes(const struct extmem_page *page, struct extmem_figures *types,
				    unsigned int nr_types)
{
	/* Pairs with the process's release store, which follows the lane's first value. */
	u32 i, nr_lanes = smp_load_acquire(&page->nr_lanes);

	for (i = 0; i < nr_lanes && i < EXTMEM_PAGE_LANES; i++) {
		/* Pairs with the store by which a thread gives up an object. */
		s32 lane = smp_load_acquire(&page->types[EXTMEM_LANE_SLOT(i)].lane);
		unsigned int index = extmem_lane_type(lane);

		if (index < nr_types) {
			index = array_index_nospec(index, EXTMEM_PAGE_TYPES);
			types[index].bytes += extmem_lane_bytes(lane);
			types[index].objects += extmem_lane_objects(lane);
		}
	}
}

/* Returns the number of types, having read each one's figures, from 0 to EXTMEM_UNLIMITED. */
static inline unsigned int extmem_page_figures(const struct extmem_page *page,
					       struct extmem_figures types[EXTMEM_PAGE_TYPES])
{
	unsigned int i, nr_types = extmem_page_nr_types(page);

	for (i = 0; i < nr_types; i++) {
		const struct extmem_page_type *type = &page->types[i];

		types[i].bytes = (u64)READ_ONCE(type->bytes) + READ_ONCE(type->remote_bytes);
		/* Pairs with the subtraction by which a thread gives up an object. */
		types[i].objects = smp_load_acquire(&type->remote_objects);
		types[i].objects += READ_ONCE(type->objects);
	}
	extmem_add_lanes(page, types, nr_types);
	for (i = 0; i < nr_types; i++) {
		types[i].bytes = extmem_bounded(types[i].bytes);
		types[i].objects = extmem_bounded(types[i].objects);
	}
	return nr_types;
}

static inline void extmem_sums_add(struct extmem_sums *sums, u32 flags, struct extmem_figures type)
{
	if (flags & EXTMEM_TYPE_F_UNCOUNTED) {
		sums->uncounted_bytes = extmem_bounded(sums->uncounted_bytes + type.bytes);
	} else {
		sums->bytes = extmem_bounded(sums->bytes + type.bytes);
		sums->objects = extmem_bounded(sums->objects + type.objects);
	}
}

static inline void extmem_page_sums(const struct extmem_page *page, struct extmem_sums *sums)
{
	struct extmem_figures types[EXTMEM_PAGE_TYPES];
	unsigned int i, nr_types = extmem_page_figures(page, types);

	memset(sums, 0, sizeof(*sums));
	for (i = 0; i < nr_types; i++)
		extmem_sums_add(sums, READ_ONCE(page->types[i].flags), types[i]);
}

static inline u64 extmem_page_total(const struct extmem_page *page)
{
	struct extmem_sums sums;

	extmem_page_sums(page, &sums);
	return sums.bytes;
}

/* Copies a name from the page into EXTMEM_NAME_LEN bytes at @name, and terminates it. */
static inline void extmem_page_name(char *name, const char *shared)
{
	memcpy(name, shared, EXTMEM_NAME_LEN - 1);
	name[EXTMEM_NAME_LEN - 1] = '\0';
}

#endif /* _EXTMEM_DECODE_H */
