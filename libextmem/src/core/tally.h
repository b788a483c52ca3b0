/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/*
 * A heap's total, and the bounds within which the inline paths need not report it.
 *
 * The total has two parts. The holder adds to gate.bytes with plain stores; every
 * other thread adds to a lane, or atomically to its type's remote_bytes. The inline paths
 * see only gate.bytes, so each bound is stored less the other part.
 */
#ifndef EXTMEM_CORE_TALLY_H
#define EXTMEM_CORE_TALLY_H

#include <extmem.h>

#include "../base/util.h"

#define MAX_TOTAL	(1ULL << 60)
/* The floor, and what other threads have charged, are followed to within this. */
#define GRAIN		(256 * KiB)

struct extmem_state;

struct extmem_tally {
	uint64_t high_water;	/* the highest total since the last trim */
	bool rising;		/* above it, with no release since */
	uint64_t carried;	/* moved out of gate.bytes, to keep that small */

	/* Read without the lock. */
	uint64_t remote_step;			/* what another thread may add unreported */
	int64_t remote_seen[EXTMEM_MAX_TYPES];	/* each type's remote_bytes, as last read */
	uint64_t adjusted[EXTMEM_MAX_TYPES];	/* each type's balance of extmem_adjust() */
};

/* All under the state's lock. */
uint64_t extmem_tally_read(struct extmem_state *state, uint64_t released);
void extmem_tally_report_below(struct extmem_state *state, uint64_t total);
void extmem_tally_report_above(struct extmem_state *state, uint64_t total, uint64_t trigger);

#endif /* EXTMEM_CORE_TALLY_H */
