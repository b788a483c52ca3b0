/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* How much of each library's mappings and large blocks is resident. */
#ifndef EXTMEM_METER_PROBE_H
#define EXTMEM_METER_PROBE_H

#include <extmem/samples.h>

struct extmem_probed {
	uint64_t mapped;	/* resident, in its mappings */
	uint64_t untouched;	/* not resident, in its large blocks */

	/* The probing's own. */
	uint64_t total, next;
};

/* Fills in an entry for each library. Those with under @least bytes in all get zeros. */
void extmem_probe(const struct extmem_samples *samples, uint64_t least,
		  struct extmem_probed probed[EXTMEM_MAX_LIBRARIES]);

#endif /* EXTMEM_METER_PROBE_H */
