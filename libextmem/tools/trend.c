// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/*
 * A process leaks if, over the last 8 seconds, or 16, or 32 and so on:
 *
 * - its lowest level in each quarter of that time is above the one before, by like steps;
 * - that rise is more than twice any fall, so that it is no chance run of a sawtooth;
 * - it has not stopped rising; and
 * - a full collection has failed to stop it, so that it is not garbage awaiting one.
 *
 * It takes less to keep the mark than to get it, so that the mark does not flicker.
 */
#include <sys/param.h>

#include "trend.h"

#define SHORTEST_MS	8000
#define PARTS		4
#define MIN_RISE	(4 << 20)

struct window {
	const struct reading *all;
	size_t first, last;
	bool marked;
};

/* The bytes, less the garbage among them as far as a collection since the last reading tells. */
static uint64_t level(const struct window *window, size_t i)
{
	const struct reading *now = &window->all[i], *before = i ? now - 1 : now;
	uint64_t garbage = now->bytes - MIN(now->floor, now->bytes);

	if (now->collections != before->collections)
		return now->bytes - MIN(garbage, now->freed_bytes - before->freed_bytes);
	/* The runtime's own collections move the floor, but are not counted. */
	return now->floor != before->floor ? now->bytes - garbage : now->bytes;
}

/* Gives each part's reading with the lowest level. Returns false if a part has none. */
static bool find_lows(const struct window *window, int64_t span_ms, size_t *lows)
{
	int64_t end_ms = window->all[window->last].ms;
	size_t i = window->first;

	for (int part = 0; part < PARTS; part++) {
		int64_t until_ms = end_ms - span_ms * (PARTS - 1 - part) / PARTS;

		if (window->all[i].ms > until_ms)
			return false;
		for (lows[part] = i; i <= window->last && window->all[i].ms <= until_ms; i++)
			if (level(window, i) < level(window, lows[part]))
				lows[part] = i;
	}
	return true;
}

/* Returns 0 unless each step is at least a third of the mean one, or if marked a sixth. */
static uint64_t steady_rise(const struct window *window, const size_t *lows)
{
	uint64_t rise = 0, least = UINT64_MAX;

	for (int part = 1; part < PARTS; part++) {
		uint64_t from = level(window, lows[part - 1]), to = level(window, lows[part]);

		if (to <= from)
			return 0;
		rise += to - from;
		least = MIN(least, to - from);
	}
	return least >= rise / (PARTS - 1) / (window->marked ? 6 : 3) ? rise : 0;
}

static uint64_t deepest_fall(const struct window *window)
{
	uint64_t high = 0, fall = 0;

	for (size_t i = window->first; i <= window->last; i++) {
		high = MAX(high, level(window, i));
		fall = MAX(fall, high - level(window, i));
	}
	return fall;
}

/*
 * Going back in time, finds each step that the level has not since come down from. The
 * growth has stopped once the wait for the next is twice the longest between any two.
 */
static bool still_rises(const struct window *window, uint64_t rise)
{
	int64_t waited_ms = -1, longest_ms = 0, step_ms = window->all[window->last].ms;
	uint64_t low = level(window, window->last);

	for (size_t i = window->last; i-- > window->first;) {
		if (level(window, i) + rise / 64 >= low)
			continue;
		if (waited_ms < 0)
			waited_ms = step_ms - window->all[i + 1].ms;
		else
			longest_ms = MAX(longest_ms, step_ms - window->all[i + 1].ms);
		low = level(window, i);
		step_ms = window->all[i + 1].ms;
	}
	return waited_ms <= 2 * longest_ms;
}

/* The last reading that came before the latest collection, or NULL. */
static const struct reading *before_latest(const struct window *window, bool full)
{
	const struct reading *now = &window->all[window->last];

	for (size_t i = window->last; i--;)
		if (full ? window->all[i].full_collections != now->full_collections :
			   window->all[i].collections != now->collections)
			return &window->all[i];
	return NULL;
}

/* If it came before the first reading, the counts of the heap's whole life must speak for it. */
static bool latest_full_was_futile(const struct reading *now, const struct reading *before)
{
	if (before)
		return now->futile_collections - before->futile_collections ==
		       now->full_collections - before->full_collections;
	return now->futile_collections && (now->futile_collections == now->full_collections ||
					   now->freed_bytes < now->bytes / 8);
}

/*
 * After a futile collection the next may be minutes away. So its word stands until then,
 * unless a young one has found garbage since, and the growth is all later than that.
 */
static bool outlives_collection(const struct window *window, const struct reading *start)
{
	const struct reading *full = before_latest(window, true);
	const struct reading *any = before_latest(window, false);
	const struct reading *now = &window->all[window->last];

	if (full && full >= start)
		return true;
	if (!latest_full_was_futile(now, full))
		return false;
	if (!any)
		return now->freed_bytes < now->bytes / 8;
	return any >= start || now->freed_bytes - any->freed_bytes < MIN_RISE;
}

/* In bytes a second, or 0 if it fell. */
static double slope(const struct window *window, size_t from, size_t to)
{
	if (level(window, to) <= level(window, from))
		return 0;
	return 1000 * (double)(level(window, to) - level(window, from)) /
	       (double)(window->all[to].ms - window->all[from].ms);
}

static uint64_t rate_in(const struct window *window, int64_t span_ms)
{
	size_t lows[PARTS];
	uint64_t rise = find_lows(window, span_ms, lows) ? steady_rise(window, lows) : 0;
	double rate;

	if (rise < MIN_RISE || rise / (window->marked ? 1 : 2) <= deepest_fall(window) ||
	    !still_rises(window, rise) || !outlives_collection(window, &window->all[lows[0]]))
		return 0;
	rate = slope(window, lows[0], lows[PARTS - 1]);
	if (!window->marked && slope(window, lows[PARTS - 1], window->last) < rate * 3 / 4)
		return 0;
	return MIN(rate, 1e18);
}

uint64_t trend_leak_rate(const struct reading *readings, size_t count, bool marked)
{
	struct window window = { readings, count - 1, count - 1, marked };
	uint64_t rate = 0;

	for (int64_t span_ms = SHORTEST_MS; count && window.first && !rate; span_ms *= 2) {
		while (window.first &&
		       readings[window.first - 1].ms > readings[window.last].ms - span_ms)
			window.first--;
		rate = rate_in(&window, span_ms);
	}
	return rate;
}
