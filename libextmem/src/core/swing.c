// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
#include "swing.h"

#define MIN_SWING	(8 * MiB)
#define RECENT_NS	(60 * SEC)
#define MIN_DOUBT	4
#define MAX_DOUBT	256

static bool is_recent(const struct extmem_swing *swing)
{
	return swing->size && extmem_now() - swing->seen_at < RECENT_NS;
}

static void note_fall(struct extmem_swing *swing, uint64_t fall)
{
	if (swing->mixed && swing->doubt)
		return;
	swing->size = is_recent(swing) ? MAX(swing->size, fall) : fall;
	if (fall < swing->size / 2)
		return;
	swing->seen_at = extmem_now();
	swing->confirmed = !swing->mixed;
	if (swing->confirmed)
		swing->next_doubt = 0;
}

/* The heap is at @total, and was just at @high. No collection is under way. */
void extmem_swing_follow(struct extmem_swing *swing, uint64_t high, uint64_t total)
{
	bool rising_again = swing->top - swing->low >= MIN_SWING && high >= swing->low + MIN_SWING;

	if (rising_again)
		swing->mixed = false;
	if (rising_again || high > swing->top) {
		swing->top = high;
		swing->low = high;
	}
	if (total >= swing->low)
		return;
	swing->low = total;
	if (swing->top - total >= MIN_SWING)
		note_fall(swing, swing->top - total);
}

/*
 * Late finalizers look like a swing too: the collection seems futile, and then the total
 * falls. But the next rise does not come down by itself, and so needs a collection
 * in spite of the cover. Each time that happens, such falls are ignored for longer.
 */
void extmem_swing_collected(struct extmem_swing *swing, uint64_t growth, uint64_t freed,
			    uint64_t total)
{
	if (extmem_swing_cover(swing) && growth > swing->size && !swing->confirmed) {
		swing->size = 0;
		swing->next_doubt = clamp(2UL * swing->next_doubt, MIN_DOUBT, MAX_DOUBT);
		swing->doubt = swing->next_doubt;
	} else if (swing->doubt) {
		swing->doubt--;
	}
	if (freed < growth / 8)
		swing->wary = true;
	else if (freed > growth / 2)
		swing->wary = false;
	swing->confirmed = false;
	swing->mixed = true;
	swing->top = total;
	swing->low = total;
}

/* The least headroom, or 0. */
uint64_t extmem_swing_cover(const struct extmem_swing *swing)
{
	return swing->wary && is_recent(swing) ? swing->size + swing->size / 8 : 0;
}
