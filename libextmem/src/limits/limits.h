/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/*
 * Finding the room under a heap's limits, from the module or from files, and telling the
 * core. These calls read files and may wait. They must not overlap on one heap.
 */
#ifndef EXTMEM_LIMITS_LIMITS_H
#define EXTMEM_LIMITS_LIMITS_H

#include "../core/state.h"
#include "link.h"

struct extmem_limits {
	struct extmem_link link;
	struct extmem_reading reading;
	bool vigilant;		/* look by the clock even if the heap has reported nothing */

	/* Without the module. */
	uint64_t limit;
	uint64_t read_at;
	uint64_t fall_rate;	/* of the room, in bytes a second */
	uint64_t idle_total;	/* at the last look by the clock */
	uint64_t asked_at;	/* when such a look last asked for a collection, or 0 */
	uint64_t asked_total, asked_resident;
};

void extmem_limits_start(struct extmem_limits *limits, struct extmem_state *state);
void extmem_limits_look(struct extmem_limits *limits, struct extmem_state *state,
			enum extmem_look how);
bool extmem_limits_claim(struct extmem_limits *limits, uint64_t bytes);
void extmem_limits_receive(struct extmem_limits *limits, struct extmem_state *state);
void extmem_limits_tend(struct extmem_limits *limits, struct extmem_state *state);

#endif /* EXTMEM_LIMITS_LIMITS_H */
