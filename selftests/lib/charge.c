// SPDX-License-Identifier: GPL-2.0-only
/* Heaps, types and plain charges. */
#include <kselftest_harness.h>

#include "runtime.h"

static enum extmem_answer collect(void *ctx, const struct extmem_request *request)
{
	return EXTMEM_DONE;
}

TEST(a_charge_is_set_replaced_and_released)
{
	struct extmem_charge charge = { 0 };

	runtime_start(&rt);
	extmem_release(&charge);
	EXPECT_EQ(EXTMEM_OK, extmem_set(&charge, rt.type, 1000));
	EXPECT_EQ(EXTMEM_OK, extmem_set(&charge, rt.type, 300));
	EXPECT_EQ(300, extmem_get(&charge));
	EXPECT_EQ(300, stats().bytes);
	EXPECT_EQ(1, stats().objects);
	EXPECT_EQ(EXTMEM_OK, extmem_set(&charge, rt.type, 0));
	extmem_release(&charge);
	EXPECT_EQ(0, stats().bytes + stats().objects + extmem_get(&charge));
	EXPECT_EQ(1000, stats().peak_bytes);
	runtime_end(&rt);
}

TEST(the_peak_and_every_figure_follow_a_random_program)
{
	static struct extmem_charge charges[64];
	uint64_t seed = 7, sizes[64] = { 0 }, total = 0, peak = 0;

	runtime_start(&rt);
	for (int step = 0; step < 100000; step++) {
		int i = random_below(&seed, 64);

		total -= sizes[i];
		sizes[i] = random_below(&seed, 2) * random_below(&seed, 100 + step);
		total += sizes[i];
		peak = total > peak ? total : peak;
		ASSERT_GE(extmem_set(&charges[i], rt.type, sizes[i]), 0);
	}
	EXPECT_EQ(total, stats().bytes);
	EXPECT_EQ(peak, stats().peak_bytes);
}

TEST(bad_options_are_named)
{
	struct extmem_heap_opts opts = { .size = sizeof(opts) };
	struct {
		struct extmem_heap_opts opts;
		uint64_t future;
	} newer = { { .size = sizeof(newer), .collect = collect }, 1 };
	struct extmem_heap *heap = NULL;

	EXPECT_EQ(-EINVAL, extmem_heap_create(&opts, &heap));
	EXPECT_STREQ("a heap needs a collect callback", extmem_last_error());
	opts.collect = collect;
	opts.name = "a name of thirty-two bytes, long";
	EXPECT_EQ(-ENAMETOOLONG, extmem_heap_create(&opts, &heap));
	opts.size = 0;
	EXPECT_EQ(-EINVAL, extmem_heap_create(&opts, &heap));
	EXPECT_EQ(-EINVAL, extmem_heap_create(&newer.opts, &heap));
	EXPECT_STREQ("an option needs a newer libextmem", extmem_last_error());
	EXPECT_EQ(NULL, heap);
	newer.future = 0;
	EXPECT_EQ(0, extmem_heap_create(&newer.opts, &heap));
	extmem_heap_destroy(heap);
}

TEST(an_older_caller_s_smaller_structs_are_taken_as_far_as_they_go)
{
	struct extmem_heap_opts opts;
	struct extmem_stats figures;
	struct extmem_heap *heap;

	memset(&opts, 0xff, sizeof(opts));
	opts.size = offsetof(struct extmem_heap_opts, collect) + sizeof(opts.collect);
	opts.name = "old";
	opts.collect = collect;
	ASSERT_EQ(0, extmem_heap_create(&opts, &heap));

	memset(&figures, 0xff, sizeof(figures));
	figures.size = offsetof(struct extmem_stats, collections);
	EXPECT_EQ(0, extmem_stats(heap, &figures));
	EXPECT_EQ(0, figures.bytes);
	EXPECT_EQ(UINT64_MAX, figures.collections);
	extmem_heap_destroy(heap);
}

TEST(types_are_found_by_name_up_to_their_limit)
{
	struct extmem_type_opts uncounted = { sizeof(uncounted), .flags = EXTMEM_TYPE_UNCOUNTED };
	struct extmem_type_stats figures = { .size = sizeof(figures) };
	struct extmem_type *type;
	char name[16];

	runtime_start(&rt);
	ASSERT_EQ(0, extmem_type(rt.heap, "frame", NULL, &type));
	EXPECT_EQ(rt.type, type);
	EXPECT_EQ(-EEXIST, extmem_type(rt.heap, "frame", &uncounted, &type));
	EXPECT_EQ(-EINVAL, extmem_type(rt.heap, "", NULL, &type));
	for (int i = 1; i < EXTMEM_MAX_TYPES; i++) {
		sprintf(name, "type %d", i);
		ASSERT_EQ(0, extmem_type(rt.heap, name, NULL, &type));
	}
	EXPECT_EQ(-ENOSPC, extmem_type(rt.heap, "one more", NULL, &type));
	EXPECT_STREQ("a heap can have at most 48 types", extmem_last_error());

	make_garbage(5);
	EXPECT_EQ(EXTMEM_OK, extmem_move(&rt.garbage[0], type));
	ASSERT_EQ(0, extmem_type_stats(rt.heap, EXTMEM_MAX_TYPES - 1, &figures));
	EXPECT_STREQ("type 47", figures.name);
	EXPECT_EQ(5, figures.bytes);
	EXPECT_EQ(-ENOENT, extmem_type_stats(rt.heap, EXTMEM_MAX_TYPES, &figures));
	runtime_end(&rt);
}

TEST(sloppy_sizes_are_refused_and_change_nothing)
{
	struct extmem_charge charge = { 0 };

	runtime_start(&rt);
	EXPECT_GE(extmem_set(&charge, rt.type, 1ULL << 31), 0);
	EXPECT_EQ(1ULL << 31, stats().bytes);
	EXPECT_GE(extmem_set(&charge, rt.type, (1ULL << 32) + 1), 0);
	EXPECT_EQ(-ERANGE, extmem_set(&charge, rt.type, INT64_MAX));
	EXPECT_EQ(-ERANGE, extmem_set(&charge, rt.type, SIZE_MAX));
	EXPECT_EQ(-ERANGE, extmem_adjust(rt.type, INT64_MAX));
	EXPECT_EQ(-ERANGE, extmem_adjust(rt.type, INT64_MIN));
	EXPECT_EQ(-ERANGE, extmem_adjust(rt.type, -1));
	EXPECT_EQ(-ERANGE, extmem_reserve(rt.heap, SIZE_MAX));
	EXPECT_EQ((1ULL << 32) + 1, stats().bytes);
	EXPECT_EQ((1ULL << 32) + 1, extmem_get(&charge));
	EXPECT_EQ(6, stats().errors);
}

TEST(sloppy_releases_and_deltas_never_wrap)
{
	uint64_t seed = 3, errors = 0;

	runtime_start(&rt);
	for (int i = 0; i < 100000; i++) {
		struct extmem_charge charge = { 0 };

		extmem_set(&charge, rt.type, FRAME);
		ASSERT_GE(extmem_adjust(rt.type, 100), 0);
		if (!random_below(&seed, 100))
			errors += extmem_adjust(rt.type, -101) == -ERANGE;
		ASSERT_GE(extmem_adjust(rt.type, -100), 0);
		extmem_release(&charge);
		if (!random_below(&seed, 100))
			extmem_release(&charge);
	}
	EXPECT_GT(errors, 900);
	EXPECT_EQ(errors, stats().errors);
	EXPECT_EQ(0, stats().bytes + stats().objects + stats().requests);
}

TEST(the_largest_charges_cannot_wrap_the_total)
{
	struct extmem_charge more = { 0 };

	runtime_start(&rt);
	while (rt.nr_garbage < MAX_WRAPPERS)
		ASSERT_GE(make_garbage(EXTMEM_MAX_BYTES), 0);
	EXPECT_EQ(-ERANGE, extmem_set(&more, rt.type, EXTMEM_MAX_BYTES));
	EXPECT_EQ(1ULL << 60, stats().bytes);
	EXPECT_EQ(1, extmem_poll(rt.heap));
	EXPECT_EQ(0, stats().bytes + stats().floor);
	EXPECT_EQ(EXTMEM_OK, make_garbage(MiB));
}

static void *release(void *charge)
{
	extmem_release(charge);
	return NULL;
}

static void *charge_frame(void *charge)
{
	extmem_set(charge, rt.type, FRAME);
	return NULL;
}

TEST(a_charge_outlives_its_heap_and_is_released_on_any_thread)
{
	struct extmem_charge own = { 0 }, remote = { 0 }, late = { 0 };
	struct extmem_heap *heap;

	runtime_start(&rt);
	heap = rt.heap;
	extmem_set(&own, rt.type, 10);
	on_thread(charge_frame, &remote);
	EXPECT_EQ(FRAME + 10, stats().bytes);

	extmem_heap_ref(heap);
	extmem_heap_destroy(heap);
	EXPECT_EQ(-ESHUTDOWN, extmem_set(&late, rt.type, 1));
	extmem_heap_unref(heap);
	on_thread(release, &own);
	EXPECT_NE(NULL, strstr(read_file("/proc/self/maps"), "memfd:extmem"));
	extmem_release(&remote);
	extmem_release(&remote);
	EXPECT_EQ(NULL, strstr(read_file("/proc/self/maps"), "memfd:extmem"));
}

static uint64_t estimate(void *object)
{
	return *(uint64_t *)object;
}

TEST(an_explicit_size_wins_over_an_estimate)
{
	struct extmem_charge charge = { 0 };
	struct extmem_type *type;
	uint64_t size = 700;

	runtime_start(&rt);
	type = type_in(rt.heap, "image", (struct extmem_type_opts){ .estimate = estimate });
	extmem_own(&charge, rt.type, &size);
	EXPECT_EQ(0, stats().objects);
	extmem_own(&charge, type, &size);
	EXPECT_EQ(700, stats().bytes);
	size = 900;
	extmem_own(&charge, type, &size);
	EXPECT_EQ(900, extmem_get(&charge));
	extmem_set(&charge, type, 50);
	extmem_own(&charge, type, &size);
	EXPECT_EQ(50, stats().bytes);
	extmem_release(&charge);
	runtime_end(&rt);
}

TEST_HARNESS_MAIN
