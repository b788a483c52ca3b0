// SPDX-License-Identifier: GPL-2.0-only
/* Shared buffers. */
#include <kselftest_harness.h>

#include "runtime.h"

#define VIEWS	1000

static struct runtime other;
static struct extmem_charge views[VIEWS];

static uint64_t both(void)
{
	return stats().bytes + stats_of(other.heap).bytes;
}

TEST(views_count_once_until_the_last_goes)
{
	uint64_t seed = 11;

	runtime_start(&rt);
	runtime_start(&other);
	for (int i = 0; i < VIEWS; i++)
		ASSERT_GE(extmem_share(&views[i], i % 2 ? other.type : rt.type, views, 32 * MiB),
			  0);
	for (int left = VIEWS; left; left--) {
		int i = random_below(&seed, left);

		ASSERT_EQ(32 * MiB, both());
		ASSERT_EQ(32 * MiB, extmem_get(&views[i]));
		extmem_release(&views[i]);
		views[i] = views[left - 1];
		views[left - 1] = (struct extmem_charge){ 0 };
	}
	EXPECT_EQ(0, both());
	runtime_end(&other);
	runtime_end(&rt);
}

TEST(the_latest_size_counts_and_a_refused_one_changes_nothing)
{
	runtime_start(&rt);
	extmem_share(&views[0], rt.type, views, 100);
	extmem_share(&views[0], rt.type, views, 200);
	EXPECT_EQ(-ERANGE, extmem_share(&views[1], rt.type, views, SIZE_MAX));
	EXPECT_EQ(-ERANGE, extmem_share(&views[0], rt.type, &rt, SIZE_MAX));
	EXPECT_EQ(200, stats().bytes);
	extmem_share(&views[0], rt.type, views, 0);
	EXPECT_EQ(0, stats().bytes);
	runtime_end(&rt);
}

TEST(the_bytes_pass_on_when_a_heap_ends_or_a_charge_moves)
{
	runtime_start(&rt);
	runtime_start(&other);
	extmem_share(&views[0], rt.type, views, 100);
	extmem_move(&views[0], other.type);
	EXPECT_EQ(100, stats_of(other.heap).bytes);
	extmem_share(&views[1], rt.type, views, 100);
	EXPECT_EQ(0, stats().bytes);
	extmem_heap_destroy(other.heap);
	EXPECT_EQ(100, stats().bytes);
	extmem_release(&views[0]);
	extmem_release(&views[1]);
	other.heap = NULL;
	runtime_end(&rt);
}

static void *share_often(void *runtime)
{
	struct extmem_charge charge = { 0 };

	for (int i = 0; i < 20000; i++)
		extmem_share(&charge, ((struct runtime *)runtime)->type, &views[i % 3], FRAME);
	extmem_release(&charge);
	return NULL;
}

TEST(threads_may_share_the_same_stores)
{
	pthread_t thread;

	runtime_start(&rt);
	runtime_start(&other);
	pthread_create(&thread, NULL, share_often, &other);
	share_often(&rt);
	pthread_join(thread, NULL);
	EXPECT_EQ(0, both());
	runtime_end(&other);
	runtime_end(&rt);
}

TEST_HARNESS_MAIN
