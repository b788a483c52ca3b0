/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/*
 * Memory that comes and goes by itself, such as a batch for each request, is not garbage.
 * Once a collection has been futile, the headroom covers the largest recent swing.
 * This is pure but for one clock, which only says what is recent.
 */
#ifndef EXTMEM_CORE_SWING_H
#define EXTMEM_CORE_SWING_H

#include "../base/util.h"

struct extmem_swing {
	uint64_t top, low;	/* of the latest rise, and of the fall after it */
	bool mixed;		/* a collection came during that rise, and may explain the fall */

	uint64_t size;
	uint64_t seen_at;
	bool confirmed;		/* by a swing that no collection was mixed up in */
	bool wary;		/* collections have been futile */
	unsigned int doubt;	/* how many more collections until a mixed swing counts again */
	unsigned int next_doubt;
};

void extmem_swing_follow(struct extmem_swing *swing, uint64_t high, uint64_t total);
void extmem_swing_collected(struct extmem_swing *swing, uint64_t growth, uint64_t freed,
			    uint64_t total);
uint64_t extmem_swing_cover(const struct extmem_swing *swing);

#endif /* EXTMEM_CORE_SWING_H */
