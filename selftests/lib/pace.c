// SPDX-License-Identifier: GPL-2.0-only
/* The pacing rule, by seeded simulation. */
#include <kselftest_harness.h>

#include "../../libextmem/src/core/pace.h"
#include "../helpers.h"

#define MS	1000000ULL

struct world {
	struct extmem_pace pace;
	bool always_full;
	uint64_t rate, cost_ns[2], ns_per_mib;
	uint64_t live, young, old;	/* the last two are garbage */
	uint64_t peak, counts[2], futile;
};

static uint64_t total(const struct world *w)
{
	return w->live + w->young + w->old;
}

static void collect(struct world *w)
{
	struct extmem_outcome outcome = { .before = total(w) };

	outcome.asked = extmem_pace_kind(&w->pace, outcome.before);
	outcome.kind = w->always_full ? EXTMEM_FULL : outcome.asked;
	outcome.growth = outcome.before - w->pace.floor;
	outcome.full_growth = outcome.before - w->pace.full_floor;
	outcome.elapsed_ns = outcome.growth * 1000 / w->rate * MS;
	w->young = 0;
	if (outcome.kind == EXTMEM_FULL)
		w->old = 0;
	outcome.left = total(w);
	outcome.cost_ns = w->cost_ns[outcome.kind] +
			  (outcome.before - outcome.left) * w->ns_per_mib / MiB;
	w->futile += extmem_pace_collected(&w->pace, &outcome);
	w->counts[outcome.kind]++;
}

static void grow(struct world *w, uint64_t *part, uint64_t bytes)
{
	for (uint64_t made = 0; made < bytes; made += FRAME) {
		*part += FRAME;
		w->peak = total(w) > w->peak ? total(w) : w->peak;
		if (total(w) - w->pace.floor > extmem_pace_headroom(&w->pace))
			collect(w);
	}
}

static struct world random_world(uint64_t seed)
{
	struct world w = { .pace.has_young = seed % 2 };

	w.rate = MiB << random_below(&seed, 13);
	w.cost_ns[EXTMEM_YOUNG] = random_below(&seed, 5 * MS);
	w.cost_ns[EXTMEM_FULL] = w.cost_ns[EXTMEM_YOUNG] + (MS << random_below(&seed, 11));
	w.ns_per_mib = random_below(&seed, MS);
	return w;
}

TEST(hoard_takes_ten_futile_collections_at_most_and_overshoots_little)
{
	for (uint64_t seed = 0; seed < 300; seed++) {
		struct world w = random_world(seed);

		grow(&w, &w.live, GiB);
		grow(&w, &w.old, 2 * GiB);
		ASSERT_LE(w.futile, 10);
		ASSERT_LE(w.peak, GiB + GiB * 3 / 10);
	}
}

TEST(so_does_a_runtime_that_answers_young_requests_with_full_collections)
{
	struct world w = { .pace.has_young = true, .always_full = true, .rate = GiB };

	grow(&w, &w.live, GiB);
	EXPECT_LE(w.futile, 10);
}

TEST(garbage_is_bounded_whatever_the_mix)
{
	for (uint64_t seed = 0; seed < 300; seed++) {
		struct world w = random_world(seed);
		uint64_t state = seed;

		for (int phase = 0; phase < 100; phase++) {
			uint64_t *parts[] = { &w.live, &w.young, &w.young, &w.old };

			grow(&w, parts[random_below(&state, 4)], random_below(&state, 64 * MiB));
			ASSERT_LE(w.young + w.old, 161 * MiB + w.live / 4);
			ASSERT_LE(w.pace.full_floor, w.pace.floor);
			ASSERT_LE(w.pace.floor, total(&w));
		}
	}
}

TEST(young_garbage_brings_no_full_collection)
{
	struct world w = { .pace.has_young = true, .rate = GiB, .cost_ns = { MS / 4, 100 * MS } };

	grow(&w, &w.young, 4 * GiB);
	EXPECT_EQ(0, w.counts[EXTMEM_FULL]);
	EXPECT_LT(w.peak, 8 * MiB);
}

TEST(the_headroom_is_the_square_root_of_rate_and_cost)
{
	struct world w = { .rate = 16 * MiB, .cost_ns = { 0, 25 * MS } };

	grow(&w, &w.young, GiB);
	/* sqrt(4096 x 16 x 0.025) = 40.5 */
	EXPECT_EQ(40, extmem_pace_headroom(&w.pace) / MiB);
}

TEST(slow_finalizers_earn_no_headroom)
{
	struct world w = { .rate = 16 * MiB, .cost_ns = { 0, 25 * MS }, .ns_per_mib = 2 * MS };

	grow(&w, &w.young, 4 * GiB);
	/* 40.5 again. With the freeing counted it would be 128. */
	EXPECT_GE(extmem_pace_headroom(&w.pace), 36 * MiB);
	EXPECT_LE(extmem_pace_headroom(&w.pace), 45 * MiB);
}

TEST(a_heap_that_grows_is_not_taken_for_slow_finalizers)
{
	for (uint64_t before = 1; before < 64; before++) {
		struct world w = { .rate = 16 * MiB, .cost_ns = { 0, MS } };

		grow(&w, &w.young, before * MiB);
		w.cost_ns[EXTMEM_FULL] = 25 * MS;
		grow(&w, &w.young, GiB);
		ASSERT_GE(extmem_pace_headroom(&w.pace), 32 * MiB);
	}
}

TEST(a_cold_first_collection_earns_no_headroom)
{
	struct world w = { .rate = GiB, .cost_ns = { 0, 15 * MS } };

	grow(&w, &w.young, 5 * MiB);
	w.cost_ns[EXTMEM_FULL] = MS / 20;
	grow(&w, &w.young, GiB);
	EXPECT_LT(w.peak, 5 * MiB);
}

TEST(the_floor_follows_late_finalizers_and_forgets_a_futile_collection)
{
	struct world w = { .rate = GiB };

	grow(&w, &w.live, 200 * MiB);
	EXPECT_EQ(128 * MiB, extmem_pace_headroom(&w.pace));
	extmem_pace_follow(&w.pace, 8 * MiB);
	EXPECT_EQ(8 * MiB, w.pace.floor);
	EXPECT_EQ(4 * MiB, extmem_pace_headroom(&w.pace));
}

TEST_HARNESS_MAIN
