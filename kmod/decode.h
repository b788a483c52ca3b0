/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Reads figures out of a heap's page, for the module, the library and the tool.
 * The page's process can change any byte at any time, so every result is bounded.
 */
#ifndef _EXTMEM_DECODE_H
#define _EXTMEM_DECODE_H

#include <linux/extmem.h>

#include "policy.h"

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

/* The sum of a figure's two halves, from 0 to EXTMEM_UNLIMITED. */
static inline u64 extmem_page_figure(const __s64 *own, const __s64 *remote)
{
	s64 sum = (s64)((u64)READ_ONCE(*own) + (u64)READ_ONCE(*remote));

	return sum < 0 ? 0 : min_t(u64, sum, EXTMEM_UNLIMITED);
}

/* Adds one type's figures, as extmem_page_figure() gave them. */
static inline void extmem_sums_add(struct extmem_sums *sums, u32 flags, u64 bytes, u64 objects)
{
	if (flags & EXTMEM_TYPE_F_UNCOUNTED) {
		sums->uncounted_bytes = min_t(u64, sums->uncounted_bytes + bytes, EXTMEM_UNLIMITED);
	} else {
		sums->bytes = min_t(u64, sums->bytes + bytes, EXTMEM_UNLIMITED);
		sums->objects = min_t(u64, sums->objects + objects, EXTMEM_UNLIMITED);
	}
}

static inline void extmem_page_sums(const struct extmem_page *page, struct extmem_sums *sums)
{
	unsigned int i, nr_types = extmem_page_nr_types(page);

	memset(sums, 0, sizeof(*sums));
	for (i = 0; i < nr_types; i++) {
		const struct extmem_page_type *type = &page->types[i];

		extmem_sums_add(sums, READ_ONCE(type->flags),
				extmem_page_figure(&type->bytes, &type->remote_bytes),
				extmem_page_figure(&type->objects, &type->remote_objects));
	}
}

/* The bytes of extmem_page_sums(), for callers that cannot spare the time for the rest. */
static inline u64 extmem_page_total(const struct extmem_page *page)
{
	unsigned int i, nr_types = extmem_page_nr_types(page);
	u64 total = 0;

	for (i = 0; i < nr_types; i++) {
		const struct extmem_page_type *type = &page->types[i];

		if (READ_ONCE(type->flags) & EXTMEM_TYPE_F_UNCOUNTED)
			continue;
		total += extmem_page_figure(&type->bytes, &type->remote_bytes);
		total = min_t(u64, total, EXTMEM_UNLIMITED);
	}
	return total;
}

/* Copies a name from the page into EXTMEM_NAME_LEN bytes at @name, and terminates it. */
static inline void extmem_page_name(char *name, const char *shared)
{
	memcpy(name, shared, EXTMEM_NAME_LEN - 1);
	name[EXTMEM_NAME_LEN - 1] = '\0';
}

#endif /* _EXTMEM_DECODE_H */
