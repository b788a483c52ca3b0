// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "policy.h"

/* The fastest that memory is assumed to fill, in bytes a nanosecond. */
#define FILL_RATE	1
/* The rate at which room falls is averaged over about this long, however often it is read. */
#define FALL_WINDOW_US	100000

/* The reserve absorbs what happens between samples, and larger machines fill faster. */
u64 extmem_policy_room(u64 limit, u64 used, u64 min_reserve)
{
	u64 reserve = max_t(u64, min_reserve, min_t(u64, limit / 32, SZ_1G));

	return extmem_policy_minus(limit, used + min_t(u64, reserve, limit / 4));
}

/*
 * Heaps are asked to collect when there is less room than this: when it is short,
 * or would be gone in the half second that a sleeper may need to wake and collect.
 */
u64 extmem_policy_wanted_room(u64 limit, u64 fall_rate)
{
	u64 short_room = min_t(u64, EXTMEM_SHORT_ROOM, limit / 8);
	u64 soon_gone = min_t(u64, fall_rate / 2, limit / 2);

	return max_t(u64, short_room, soon_gone);
}

/* Returns the new rate, in bytes a second, after room has fallen by @fall in @elapsed_ns. */
u64 extmem_policy_fall_rate(u64 old_rate, u64 fall, u64 elapsed_ns)
{
	u64 fallen = old_rate / (USEC_PER_SEC / FALL_WINDOW_US) + fall;

	return min_t(u64, fallen, EXTMEM_UNLIMITED / USEC_PER_SEC) * USEC_PER_SEC /
	       (FALL_WINDOW_US + elapsed_ns / NSEC_PER_USEC);
}

/*
 * Where memory is going to swap, a limit is soft: it kills nobody, and collecting for
 * every MiB would only slow the program further. This much room is then always assumed.
 */
u64 extmem_policy_soft_room(u64 limit, u64 swap_left)
{
	return min_t(u64, limit / 16, swap_left / 32);
}

/* How long @room lasts at the least, and so how soon to look at it again. */
u64 extmem_policy_lasts_ns(u64 room)
{
	return room / FILL_RATE;
}
