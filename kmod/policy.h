/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The arithmetic of room. It is pure, and the library compiles it too. Sizes are in bytes. */
#ifndef _EXTMEM_POLICY_H
#define _EXTMEM_POLICY_H

#include "portable.h"

/* No size is larger, so a few of them can be added without overflow. */
#define EXTMEM_UNLIMITED	((u64)SZ_1G * SZ_1G)
/* The least that a heap may grow between collections, and that is worth a request. */
#define EXTMEM_MIN_GRANT	((u64)SZ_1M)
/* The least that is kept back under a limit, by default. */
#define EXTMEM_MIN_RESERVE	((u64)SZ_16M)
/* With less room than this, a limit is near. */
#define EXTMEM_SHORT_ROOM	((u64)SZ_16M)
/* A heap that has answered a request is left in peace for this long, unless it grows. */
#define EXTMEM_PEACE_NS		((u64)30 * NSEC_PER_SEC)

static inline u64 extmem_policy_minus(u64 a, u64 b)
{
	return a > b ? a - b : 0;
}

u64 extmem_policy_room(u64 limit, u64 used, u64 min_reserve);
u64 extmem_policy_wanted_room(u64 limit, u64 fall_rate);
u64 extmem_policy_fall_rate(u64 old_rate, u64 fall, u64 elapsed_ns);
u64 extmem_policy_soft_room(u64 limit, u64 swap_left);
u64 extmem_policy_lasts_ns(u64 room);

#endif /* _EXTMEM_POLICY_H */
