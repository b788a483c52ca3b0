// SPDX-License-Identifier: GPL-2.0-only
/* When a request is armed, what it says, and what follows from the answer. */
#include <kselftest_harness.h>

#include "runtime.h"

static void stream(uint64_t bytes)
{
	for (uint64_t made = 0; made < bytes; made += FRAME)
		if (make_garbage(FRAME))
			extmem_poll(rt.heap);
}

TEST(growth_arms_once_and_only_a_poll_collects)
{
	runtime_start(&rt);
	EXPECT_EQ(EXTMEM_OK, make_garbage(4 * MiB));
	EXPECT_FALSE(extmem_pending(rt.heap));
	EXPECT_EQ(0, extmem_poll(rt.heap));
	EXPECT_EQ(EXTMEM_PENDING, make_garbage(1));
	EXPECT_EQ(EXTMEM_PENDING, make_garbage(MiB));
	EXPECT_TRUE(extmem_pending(rt.heap));
	EXPECT_EQ(1, (int)rt.wakes);
	EXPECT_EQ(0, rt.collections + extmem_heap_timeout(rt.heap));
	EXPECT_TRUE(readable_within(20000));

	EXPECT_EQ(1, extmem_poll(rt.heap));
	EXPECT_EQ(EXTMEM_FULL, rt.request.kind);
	EXPECT_EQ(EXTMEM_MODERATE, rt.request.level);
	EXPECT_EQ(EXTMEM_REASON_GROWTH, rt.request.reason);
	EXPECT_FALSE(extmem_pending(rt.heap) || readable_within(0));
	EXPECT_EQ(5 * MiB + 1, stats().freed_bytes);
	EXPECT_EQ(MiB, stats().max_poll_wait_bytes);
	EXPECT_EQ(1, stats().requests);
	EXPECT_EQ(0, rt.trims);
	EXPECT_GT(stats().collect_ns, 0);
	runtime_end(&rt);
}

TEST(resizing_a_charge_is_growth_by_the_difference)
{
	struct extmem_charge buffer = { 0 };

	runtime_start(&rt);
	extmem_set(&buffer, rt.type, 100 * MiB);
	extmem_poll(rt.heap);
	EXPECT_EQ(EXTMEM_OK, extmem_set(&buffer, rt.type, 101 * MiB));
	EXPECT_EQ(100 * MiB, stats().floor);
}

TEST(hoard)
{
	static struct extmem_charge live[GiB / FRAME];

	runtime_start(&rt);
	for (size_t i = 0; i < ARRAY_SIZE(live); i++)
		if (extmem_set(&live[i], rt.type, FRAME))
			extmem_poll(rt.heap);
	stream(2 * GiB);
	EXPECT_LE(stats().futile_collections, 10);
	EXPECT_GT(stats().futile_collections, 3);
	EXPECT_LE(stats().peak_bytes, GiB + GiB * 3 / 10);
}

static enum extmem_answer only_full_frees(struct runtime *runtime)
{
	if (runtime->request.kind == EXTMEM_FULL)
		runtime_finalize(runtime);
	return EXTMEM_DONE;
}

TEST(young_comes_first_and_residue_brings_a_full_one)
{
	rt.opts.flags = EXTMEM_HEAP_YOUNG;
	runtime_start(&rt);
	stream(256 * MiB);
	EXPECT_EQ(0, stats().full_collections);
	rt.on_collect = only_full_frees;
	stream(256 * MiB);
	EXPECT_GE(stats().full_collections, 3);
	EXPECT_LE(stats().peak_bytes, 66 * MiB);
}

TEST(at_the_ceiling_a_futile_young_collection_is_followed_by_a_full_one)
{
	setenv("EXTMEM_BUDGET", "2M", 1);
	rt.opts.flags = EXTMEM_HEAP_YOUNG;
	rt.on_collect = only_full_frees;
	runtime_start(&rt);
	EXPECT_EQ(EXTMEM_PENDING, make_garbage(3 * MiB));
	EXPECT_EQ(1, extmem_poll(rt.heap));
	EXPECT_EQ(2, rt.collections);
	EXPECT_EQ(EXTMEM_CRITICAL, rt.request.level);
	EXPECT_EQ(EXTMEM_REASON_BUDGET, rt.request.reason);
	EXPECT_EQ(0, stats().bytes);
	EXPECT_GE(rt.trims, 1);
}

static int doomed;

static enum extmem_answer finalize_late(struct runtime *runtime)
{
	doomed = runtime->nr_garbage;
	return EXTMEM_LATE;
}

static enum extmem_answer finalize_late_unsaid(struct runtime *runtime)
{
	finalize_late(runtime);
	return EXTMEM_DONE;
}

static void finalize_doomed(void)
{
	for (int i = 0; i < doomed; i++)
		extmem_release(&rt.garbage[i]);
	rt.nr_garbage -= doomed;
	memmove(rt.garbage, rt.garbage + doomed, rt.nr_garbage * sizeof(*rt.garbage));
	memset(rt.garbage + rt.nr_garbage, 0, doomed * sizeof(*rt.garbage));
	doomed = 0;
}

/* 250 ms of a 60 Hz stream is 15 frames. */
static void lagging_stream(bool say_when_done)
{
	for (int frame = 0, lag = 0; frame < 7200; frame++) {
		int collections = rt.collections;

		stream(FRAME);
		must(!say_when_done || !lag || collections == rt.collections);
		if (doomed && ++lag > 15) {
			finalize_doomed();
			if (say_when_done)
				extmem_collected(rt.heap, EXTMEM_FULL);
			lag = 0;
		}
	}
}

TEST(late_finalizers_leave_one_request_outstanding_and_memory_bounded)
{
	rt.opts.headroom = 4 * MiB;
	rt.on_collect = finalize_late;
	runtime_start(&rt);
	lagging_stream(true);
	EXPECT_LE(stats().peak_bytes, 4 * MiB + 17 * FRAME);
	EXPECT_EQ(0, stats().futile_collections);
	EXPECT_EQ(rt.collections, stats().requests);
}

TEST(late_finalizers_that_nobody_announces_do_not_ratchet_the_floor)
{
	rt.on_collect = finalize_late_unsaid;
	runtime_start(&rt);
	lagging_stream(false);
	EXPECT_LE(stats().peak_bytes, 12 * MiB);
}

TEST(a_lag_that_never_ends_shows_as_stalled)
{
	rt.on_collect = finalize_late;
	runtime_start(&rt);
	stream(64 * MiB);
	EXPECT_TRUE(eventually(stats().stalled));
	EXPECT_EQ(1, stats().requests);
	EXPECT_EQ(-EAGAIN, extmem_reserve(rt.heap, EXTMEM_MAX_BYTES));
	finalize_doomed();
	extmem_collected(rt.heap, EXTMEM_FULL);
	EXPECT_FALSE(stats().stalled);
	EXPECT_TRUE(extmem_pending(rt.heap));
}

TEST(the_runtime_s_own_collection_settles_a_request)
{
	runtime_start(&rt);
	make_garbage(5 * MiB);
	extmem_collected(rt.heap, EXTMEM_FULL);
	EXPECT_EQ(0, extmem_poll(rt.heap));
	EXPECT_EQ(5 * MiB, stats().floor);
	EXPECT_EQ(0, stats().collections);
}

static enum extmem_answer decline(struct runtime *runtime)
{
	return EXTMEM_DECLINED;
}

TEST(a_declined_request_comes_again_after_more_growth)
{
	rt.on_collect = decline;
	runtime_start(&rt);
	stream(10 * MiB);
	EXPECT_EQ(2, rt.collections);
	EXPECT_EQ(0, stats().collections);
}

TEST(reserve_collects_only_if_it_must_and_says_what_will_not_fit)
{
	setenv("EXTMEM_BUDGET", "64 MiB", 1);
	rt.opts.headroom = GiB;
	runtime_start(&rt);
	make_garbage(40 * MiB);
	EXPECT_EQ(0, extmem_reserve(rt.heap, 20 * MiB));
	EXPECT_EQ(0, rt.collections);
	EXPECT_EQ(0, extmem_reserve(rt.heap, 40 * MiB));
	EXPECT_EQ(EXTMEM_REASON_RESERVE, rt.request.reason);
	EXPECT_EQ(0, stats().bytes);
	EXPECT_EQ(-ENOMEM, extmem_reserve(rt.heap, 65 * MiB));
}

static enum extmem_answer end_heap(struct runtime *runtime)
{
	runtime_finalize(runtime);
	extmem_heap_destroy(runtime->heap);
	return EXTMEM_DONE;
}

TEST(a_finalizer_may_end_the_heap)
{
	rt.on_collect = end_heap;
	runtime_start(&rt);
	make_garbage(5 * MiB);
	EXPECT_EQ(-1, extmem_dispatch(rt.heap));
	EXPECT_EQ(1, rt.collections);
}

TEST_HARNESS_MAIN
