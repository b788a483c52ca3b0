// SPDX-License-Identifier: GPL-2.0-only
/* The meter's rule with the pacing rule, by seeded simulation of an allocator that keeps all. */
#include "../../libextmem/src/core/pace.h"
#include "../../libextmem/src/meter/estimate.h"
#include "../../libextmem/src/meter/rule.h"
#include "../helpers.h"

/* After the library's headers, which define ARRAY_SIZE too. */
#include <kselftest_harness.h>

#define MS	1000000ULL
#define SEEDS	200

struct world {
	/* What is simulated. A new page takes longer to fill than one that is reused. */
	uint64_t new_ns, reused_ns;	/* for a MiB */
	uint64_t cost_ns[2], delay_ns;	/* of a collection, and from a request to it */
	bool counts, pacing_alone;	/* the runtime says whether it found garbage */
	uint64_t swing, random;

	struct extmem_pace pace;
	struct extmem_rule rule;
	uint64_t live, young, old;	/* the last two are garbage */
	uint64_t resident, cpu_ns, look_at, collect_at, collected_at;
	int asked;
	uint64_t collections[2];
};

static void ask(struct world *w, int kind)
{
	if (w->asked < 0)
		w->collect_at = w->cpu_ns + random_below(&w->random, w->delay_ns + 1);
	kind = w->pace.has_young ? kind : EXTMEM_FULL;
	w->asked = MAX(kind, w->asked);
}

static void look(struct world *w)
{
	int kind = w->pacing_alone ? -1 : extmem_rule_look(&w->rule, w->resident, w->cpu_ns);
	uint64_t patience_ns = extmem_rule_patience(&w->rule, w->cpu_ns);

	if (w->resident > w->pace.floor + extmem_pace_headroom(&w->pace))
		ask(w, extmem_pace_kind(&w->pace, w->resident));
	if (kind >= 0)
		ask(w, kind);
	w->look_at = w->cpu_ns + clamp(patience_ns, MS / 2, 2 * MS);
}

static void collect(struct world *w)
{
	enum extmem_kind kind = w->asked;
	bool found = w->young || (kind == EXTMEM_FULL && w->old);
	struct extmem_collection collection = {
		kind, !w->counts ? FOUND_UNKNOWN : found ? FOUND_GARBAGE : FOUND_NOTHING,
		w->resident, w->cpu_ns + w->cost_ns[kind], extmem_pace_worth(&w->pace, kind),
		w->swing };
	struct extmem_outcome outcome = {
		kind, kind, false, w->resident, w->resident, w->resident - w->pace.floor,
		w->resident - w->pace.full_floor, w->cost_ns[kind], w->cpu_ns - w->collected_at };

	w->young = 0;
	w->old = kind == EXTMEM_FULL ? 0 : w->old;
	w->cpu_ns = collection.cpu_ns;
	w->collected_at = w->cpu_ns;
	w->collections[kind]++;
	w->asked = -1;
	outcome.freed_unseen = extmem_rule_collected(&w->rule, &collection);
	extmem_pace_collected(&w->pace, &outcome);
}

static void grow(struct world *w, uint64_t *part, uint64_t bytes)
{
	for (; bytes >= MiB; bytes -= MiB) {
		uint64_t ns = w->live + w->young + w->old < w->resident ? w->reused_ns : w->new_ns;

		*part += MiB;
		if (w->live + w->young + w->old > w->resident)
			w->resident += MiB;
		w->cpu_ns += ns / 2 + random_below(&w->random, ns);
		if (w->cpu_ns >= w->look_at)
			look(w);
		if (w->asked >= 0 && w->cpu_ns >= w->collect_at)
			collect(w);
	}
}

/* A service that takes a batch for each request, and frees it without a collector. */
static void serve(struct world *w, uint64_t batch, uint64_t bytes)
{
	for (; bytes >= batch; bytes -= batch) {
		grow(w, &w->live, batch);
		w->live -= batch;
	}
}

/* From 100 MB/s to 3 GB/s, and up to three times that where pages are reused. */
static struct world random_world(uint64_t seed)
{
	struct world w = {
		.pace = { .has_young = seed % 2, .metered = true },
		.counts = seed / 2 % 2,
		.asked = -1,
	};

	w.random = seed;
	w.new_ns = (MS / 3) << random_below(&w.random, 6);
	w.reused_ns = w.new_ns / (1 + random_below(&w.random, 3));
	w.cost_ns[EXTMEM_YOUNG] = MS / 20 + random_below(&w.random, MS);
	w.cost_ns[EXTMEM_FULL] = w.cost_ns[EXTMEM_YOUNG] + random_below(&w.random, 10 * MS);
	w.delay_ns = random_below(&w.random, MS);
	extmem_rule_start(&w.rule, 0, 0);
	return w;
}

TEST(hidden_garbage_is_bounded_and_pacing_alone_does_not_bound_it)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		struct world young = random_world(seed), old = young, control = young;

		control.pacing_alone = true;
		grow(&young, &young.young, 20 * GiB);
		grow(&old, &old.old, 20 * GiB);
		grow(&control, &control.old, 20 * GiB);
		ASSERT_LE(young.resident, 96 * MiB);
		ASSERT_LE(old.resident, 128 * MiB);
		ASSERT_GE(control.resident, GiB);
	}
}

/* Takes a young beat from its proof through one collection, at which the level has moved. */
static void prove_and_move(struct extmem_rule *rule, uint64_t *cpu_ns, int64_t moved)
{
	struct extmem_collection collection = { EXTMEM_YOUNG, FOUND_GARBAGE, .worth = 16 * MiB };

	rule->beat[EXTMEM_YOUNG].credit = 0;
	rule->beat[EXTMEM_YOUNG].hidden = 64 * MiB;
	collection.level = rule->beat[EXTMEM_YOUNG].mark;
	collection.cpu_ns = *cpu_ns += 100 * MS;
	extmem_rule_look(rule, collection.level, *cpu_ns);
	collection.level += 4 * MiB;
	must(extmem_rule_look(rule, collection.level, *cpu_ns) == EXTMEM_YOUNG);
	extmem_rule_collected(rule, &collection);
	collection.level += moved;
	extmem_rule_collected(rule, &collection);
}

static struct extmem_beat *listen_at(struct extmem_rule *rule, uint64_t level)
{
	struct extmem_collection collection = { EXTMEM_YOUNG, FOUND_GARBAGE, level, 0, 16 * MiB };

	extmem_rule_start(rule, 0, 0);
	extmem_rule_collected(rule, &collection);
	return &rule->beat[EXTMEM_YOUNG];
}

TEST(a_new_proof_does_not_undo_what_a_miss_has_taught)
{
	struct extmem_rule rule;
	struct extmem_beat *beat = listen_at(&rule, 64 * MiB);
	uint64_t cpu_ns = 0;

	prove_and_move(&rule, &cpu_ns, 0);
	EXPECT_EQ(15 * MS, beat->period_ns);
	prove_and_move(&rule, &cpu_ns, 8 * MiB);
	EXPECT_EQ(9 * MS, beat->period_ns);
	prove_and_move(&rule, &cpu_ns, 0);
	EXPECT_EQ(9 * MS, beat->period_ns);
}

TEST(the_clock_stops_only_when_most_of_the_memory_is_given_back)
{
	struct extmem_rule rule;
	struct extmem_beat *beat = listen_at(&rule, 64 * MiB);
	uint64_t cpu_ns = 0;

	prove_and_move(&rule, &cpu_ns, -16 * (int64_t)MiB);
	EXPECT_GT(beat->credit, 0);
	prove_and_move(&rule, &cpu_ns, -48 * (int64_t)MiB);
	EXPECT_EQ(0, beat->credit);
}

TEST(a_healthy_service_gets_three_full_collections_at_most)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		struct world w = random_world(seed);

		serve(&w, (16 + seed) * MiB, 20 * GiB);
		ASSERT_LE(w.collections[EXTMEM_FULL], 3);
	}
}

TEST(a_live_set_that_grows_gets_few_and_the_garbage_after_it_overshoots_little)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		struct world w = random_world(seed);

		grow(&w, &w.live, GiB);
		ASSERT_LE(w.collections[EXTMEM_FULL], 10);
		ASSERT_LE(w.collections[EXTMEM_YOUNG], 100);
		grow(&w, &w.old, 20 * GiB);
		ASSERT_LE(w.resident, GiB + GiB / 3);
	}
}

/* Its allocator fragments, so the level creeps up, with long flat stretches. */
TEST(new_highs_prove_nothing_in_a_program_whose_memory_comes_and_goes_by_itself)
{
	for (uint64_t swing = 0; swing <= 32 * MiB; swing += 32 * MiB) {
		struct world w = random_world(0);

		w.swing = swing;
		for (uint64_t batch = 64 * MiB; batch <= 128 * MiB; batch += 4 * MiB)
			serve(&w, batch, GiB);
		EXPECT_EQ(!swing, w.collections[EXTMEM_FULL] > 5);
	}
}

/* Of ten full collections that lower nothing, after one that took the level from 32 to 16 MiB. */
static int excused_after_a_fall(enum extmem_finding finding, uint64_t swing)
{
	struct extmem_collection collection = { EXTMEM_FULL, finding, 16 * MiB, .swing = swing };
	struct extmem_rule rule;
	int excused = 0;

	extmem_rule_start(&rule, 32 * MiB, 0);
	extmem_rule_collected(&rule, &collection);
	for (int i = 0; i < 10; i++)
		excused += extmem_rule_collected(&rule, &collection);
	return excused;
}

TEST(memory_that_comes_back_late_excuses_collections_that_seem_futile)
{
	EXPECT_EQ(7, excused_after_a_fall(FOUND_GARBAGE, 0));
	EXPECT_EQ(0, excused_after_a_fall(FOUND_GARBAGE, 16 * MiB));
	EXPECT_EQ(0, excused_after_a_fall(FOUND_UNKNOWN, 0));
}

TEST(collections_stop_when_the_garbage_does)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		struct world w = random_world(seed);

		grow(&w, &w.young, 2 * GiB);
		serve(&w, 8 * MiB, 40 * GiB);
		memset(w.collections, 0, sizeof(w.collections));
		serve(&w, 8 * MiB, 10 * GiB);
		ASSERT_EQ(0, w.collections[EXTMEM_YOUNG] + w.collections[EXTMEM_FULL]);
	}
}

static uint64_t estimate_mib(struct extmem_estimate *estimate, uint64_t resident, uint64_t mapped,
			     uint64_t reported, uint64_t allocated)
{
	struct extmem_measures measures = { resident * MiB, mapped * MiB, reported * MiB,
					    allocated * MiB };

	return extmem_estimate(estimate, &measures) / MiB;
}

TEST(the_estimate_leaves_out_the_baseline_the_heap_and_what_is_charged)
{
	struct extmem_estimate estimate = { 0 };

	EXPECT_EQ(0, estimate_mib(&estimate, 30, 10, 0, 0));
	EXPECT_EQ(0, estimate_mib(&estimate, 130, 60, 50, 0));
	EXPECT_EQ(40, estimate_mib(&estimate, 170, 60, 50, 0));
}

TEST(the_estimate_falls_by_what_is_seen_to_be_freed_and_rises_as_it_is_reused)
{
	struct extmem_estimate estimate = { 0 };

	estimate_mib(&estimate, 10, 0, 0, 0);
	EXPECT_EQ(40, estimate_mib(&estimate, 50, 0, 0, 40));
	EXPECT_EQ(10, estimate_mib(&estimate, 50, 0, 0, 10));
	EXPECT_EQ(25, estimate_mib(&estimate, 50, 0, 0, 25));
	/* The allocator gives back what was free, and that is not subtracted twice. */
	EXPECT_EQ(25, estimate_mib(&estimate, 35, 0, 0, 25));
}

TEST_HARNESS_MAIN
