/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* From what can be measured to the bytes that nobody reports. This is pure. */
#ifndef EXTMEM_METER_ESTIMATE_H
#define EXTMEM_METER_ESTIMATE_H

#include "../base/util.h"

struct extmem_measures {
	uint64_t resident;	/* anonymous resident memory */
	uint64_t mapped;	/* the heaps that runtimes map for themselves */
	uint64_t reported;	/* charges, and the heaps that runtimes take from malloc() */
	uint64_t allocated;	/* what malloc() has handed out, by the preload's samples; or 0 */
};

struct extmem_estimate {
	bool based;
	uint64_t baseline;	/* in use before the first watch, or inherited */
	uint64_t resident;	/* when last measured */
	/* The resident memory that holds, or has held, bytes whose freeing we can see. */
	uint64_t for_mapped, for_malloc;
	uint64_t unseen;	/* the rest of it */
};

uint64_t extmem_estimate(struct extmem_estimate *estimate, const struct extmem_measures *measures);

#endif /* EXTMEM_METER_ESTIMATE_H */
