// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/*
 *	unreported = resident - mapped heaps - reported - spare - baseline
 *
 * Spare is memory that is known to have been freed, and is still resident. For example,
 * the preload sees 40 MiB allocated and then 30 of them freed, while resident memory stays
 * up: 30 are spare. The estimate falls by those, and rises again as they are reused.
 * What an allocator frees out of our sight stays in the estimate; rule.h deals with that.
 */
#include "estimate.h"

/* Follows one pool with @known bytes in use, and lets it explain what it can of a *@fall. */
static uint64_t spare_in(uint64_t *pool, uint64_t known, uint64_t *fall, uint64_t resident)
{
	uint64_t returned = MIN(minus(*pool, known), *fall);

	*fall -= returned;
	/* Pages that were never touched are allocated, but not resident. */
	*pool = MIN(MAX(*pool - returned, known), resident);
	return minus(*pool, known);
}

uint64_t extmem_estimate(struct extmem_estimate *estimate, const struct extmem_measures *measures)
{
	uint64_t fall = minus(estimate->resident, measures->resident), in_use = measures->resident;

	estimate->resident = measures->resident;
	spare_in(&estimate->for_mapped, measures->mapped, &fall, in_use);
	in_use -= estimate->for_mapped;
	in_use -= spare_in(&estimate->for_malloc, MAX(measures->allocated, measures->reported),
			   &fall, in_use);
	estimate->unseen = measures->resident - estimate->for_mapped - estimate->for_malloc;

	if (!estimate->based)
		estimate->baseline = minus(in_use, measures->reported);
	estimate->based = true;
	estimate->baseline = MIN(estimate->baseline, in_use);
	return minus(in_use, measures->reported + estimate->baseline);
}
