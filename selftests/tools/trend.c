// SPDX-License-Identifier: GPL-2.0-only
/* Which processes top marks as leaking, by seeded simulation. */
#include <stdlib.h>
#include <sys/param.h>

#include <kselftest_harness.h>

#include "../../libextmem/tools/trend.h"

#define MIB	(1ULL << 20)
#define SECONDS	400
#define TICKS	100	/* in a second */
#define NEVER	(-1)

/* Rates are in MiB a second, and times in seconds. */
struct program {
	double leak, garbage;
	int leak_from, leak_until;	/* 0 is for ever */
	int watched_from;
	int interval;			/* 0 is 1 */
	bool never_collects;
	bool has_young;			/* a kind of collection that frees all its garbage */
};

struct verdict {
	int first, last, count;		/* of the readings at which it was marked */
	double rate;			/* at the last of those */
};

struct heap {
	struct reading now;
	uint64_t live, headroom;
};

/* As the library does it: rarely, once a collection has been futile. */
static void collect(struct heap *heap, bool has_young)
{
	uint64_t freed = heap->now.bytes - heap->live;
	bool futile = freed < (heap->now.bytes - heap->now.floor) / 8;

	heap->now.collections++;
	heap->now.full_collections += futile || !has_young;
	heap->now.futile_collections += futile;
	heap->now.freed_bytes += freed;
	heap->now.bytes = heap->live;
	heap->now.floor = heap->live;
	heap->headroom = futile ? MIN(3 * heap->live, 128 * MIB) : 32 * MIB;
	heap->headroom = MAX(heap->headroom, heap->live / 4);
}

static void run_a_second(struct heap *heap, const struct program *program, int second)
{
	bool leaks = second > program->leak_from && second <= (program->leak_until ?: SECONDS);

	for (int tick = 0; tick < TICKS; tick++) {
		uint64_t kept = leaks * program->leak * 2 * drand48() * MIB / TICKS;

		heap->live += kept;
		heap->now.bytes += kept + program->garbage * 2 * drand48() * MIB / TICKS;
		if (!program->never_collects && heap->now.bytes >= heap->now.floor + heap->headroom)
			collect(heap, program->has_young);
	}
	heap->now.ms = second * 1000;
}

static struct verdict watch(struct program program)
{
	struct verdict verdict = { .first = NEVER, .last = NEVER };
	struct heap heap = { .headroom = 32 * MIB };
	struct reading readings[SECONDS];
	uint64_t rate = 0;
	size_t count = 0;

	srand48(1);
	for (int second = 1; second <= SECONDS; second++) {
		run_a_second(&heap, &program, second);
		if (second < program.watched_from || second % (program.interval ?: 1))
			continue;
		readings[count++] = heap.now;
		rate = trend_leak_rate(readings, count, rate);
		if (!rate)
			continue;
		verdict.first = verdict.count++ ? verdict.first : second;
		verdict.last = second;
		verdict.rate = (double)rate / MIB;
	}
	return verdict;
}

#define WATCH(...)	watch((struct program){ __VA_ARGS__ })

TEST(a_steady_leak_is_marked_within_ten_seconds_and_stays_so)
{
	for (int leak = 4; leak <= 1024; leak *= 2) {
		struct verdict verdict = WATCH(.leak = leak);

		EXPECT_LE(verdict.first, 10);
		EXPECT_EQ(verdict.count, SECONDS - verdict.first + 1);
		EXPECT_TRUE(verdict.rate > 0.8 * leak && verdict.rate < 1.2 * leak);
	}
}

TEST(an_old_leak_is_marked_without_another_collection)
{
	struct verdict verdict = WATCH(.leak = 1, .watched_from = 150);

	EXPECT_GT(verdict.first, 150);
	EXPECT_LE(verdict.first, 160);
}

TEST(a_slow_leak_is_marked_once_a_collection_has_failed)
{
	struct verdict verdict = WATCH(.leak = 0.25);

	EXPECT_GE(verdict.first, 120);
	EXPECT_LE(verdict.first, 135);
	EXPECT_EQ(verdict.last, SECONDS);
}

TEST(a_leak_is_found_beside_garbage)
{
	struct verdict verdict = WATCH(.leak = 5, .garbage = 200);

	EXPECT_LE(verdict.first, 10);
	EXPECT_EQ(verdict.last, SECONDS);
	EXPECT_GT(WATCH(.leak = 2, .garbage = 4).count, SECONDS / 2);
}

TEST(a_long_interval_only_delays_it)
{
	EXPECT_EQ(WATCH(.leak = 5, .interval = 20).last, SECONDS);
}

TEST(no_sawtooth_is_marked)
{
	for (int tenths = 2; tenths < 10000; tenths += tenths / 8 + 1) {
		EXPECT_EQ(WATCH(.garbage = tenths / 10.0).count, 0);
		EXPECT_EQ(WATCH(.garbage = tenths / 10.0, .watched_from = 100).count, 0);
	}
}

/* The first tooth after the futile collection is like a leak in every way. */
TEST(a_sawtooth_above_what_grew_once_is_not_marked_after_its_first_tooth)
{
	for (int young = 0; young < 2; young++) {
		struct program program = { 200, 2, .leak_until = 2, .has_young = young };

		EXPECT_LE(watch(program).last, 128 / 2 + 2);
		program.watched_from = 200;
		EXPECT_EQ(watch(program).count, 0);
	}
}

TEST(growth_that_no_collection_has_tried_is_not_marked)
{
	EXPECT_EQ(WATCH(.garbage = 10, .never_collects = true).count, 0);
}

TEST(a_program_that_grew_once_is_not_marked)
{
	for (int until = 1; until <= 6; until++)
		EXPECT_EQ(WATCH(.leak = 200, .leak_until = until).count, 0);
	EXPECT_EQ(WATCH(.leak = 200, .leak_from = 50, .leak_until = 53).count, 0);
	EXPECT_EQ(WATCH(.leak = 200, .leak_from = 50, .leak_until = 53, .garbage = 100).count, 0);
}

TEST(the_mark_goes_when_the_growth_stops)
{
	for (int until = 20; until < 300; until += 7) {
		struct verdict verdict = WATCH(.leak = 10, .leak_until = until);

		EXPECT_GE(verdict.last, until);
		EXPECT_LE(verdict.last, until + 4 + until / 20);
	}
}

TEST(too_few_readings_say_nothing)
{
	struct reading one = { .bytes = 100 * MIB, .full_collections = 1, .futile_collections = 1 };

	EXPECT_EQ(trend_leak_rate(NULL, 0, false), 0);
	EXPECT_EQ(trend_leak_rate(&one, 1, true), 0);
}

TEST_HARNESS_MAIN
