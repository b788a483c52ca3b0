// SPDX-License-Identifier: GPL-2.0-only
/* Small charges from other threads are counted in lanes, and every figure stays exact. */
#include <kselftest_harness.h>
#include <linux/extmem.h>
#include <sys/syscall.h>

#include "runtime.h"

/* With their types, these are more than there are lanes. */
#define THREADS	12
#define TYPES	4
#define CHARGES	500

static struct extmem_type *types[TYPES];
static struct extmem_charge charges[THREADS][CHARGES];
static pthread_t threads[THREADS];
static atomic_bool stop;
static atomic_long rounds;

/* From 1 byte to just over what a lane has room for. */
static uint64_t size_of(int i)
{
	return i % 7 ? 1 + i * 523 : 256 * KiB - 1 + i % 3;
}

static struct extmem_type *numbered_type(int number)
{
	return type_in(rt.heap, (char[]){ '0' + number, 0 }, (struct extmem_type_opts){ 0 });
}

static void start_heap(void)
{
	rt.opts.headroom = 64 * GiB;
	runtime_start(&rt);
	for (int i = 0; i < TYPES; i++)
		types[i] = numbered_type(i);
}

/* Each thread gets the charges that are @shift places on from its own. */
static void start_threads(void *(*run)(void *), int shift)
{
	for (int i = 0; i < THREADS; i++)
		must(!pthread_create(&threads[i], NULL, run, charges[(i + shift) % THREADS]));
}

static void join_threads(void)
{
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
}

static void *set_all(void *row)
{
	struct extmem_charge *charge = row;

	for (int i = 0; i < CHARGES; i++)
		must(extmem_set(&charge[i], types[i % TYPES], size_of(i)) >= 0);
	return NULL;
}

static void *release_all(void *row)
{
	for (int i = 0; i < CHARGES; i++)
		extmem_release((struct extmem_charge *)row + i);
	return NULL;
}

static bool each_type_has(uint64_t rows)
{
	for (int type = 0; type < TYPES; type++) {
		struct extmem_type_stats got = { .size = sizeof(got) };
		uint64_t bytes = 0;

		for (int i = type; i < CHARGES; i += TYPES)
			bytes += size_of(i);
		must(!extmem_type_stats(rt.heap, 1 + type, &got));
		if (got.bytes != rows * bytes || got.objects != rows * CHARGES / TYPES)
			return false;
	}
	return true;
}

static unsigned int lanes_in_use(void)
{
	return (*(struct extmem_page **)rt.heap)->nr_lanes;
}

TEST(figures_are_exact_whoever_releases)
{
	start_heap();
	for (int shift = 0; shift < 3; shift++) {
		start_threads(set_all, 0);
		join_threads();
		EXPECT_TRUE(each_type_has(THREADS));
		release_all(charges[0]);
		EXPECT_TRUE(each_type_has(THREADS - 1));
		start_threads(release_all, shift);
		join_threads();
		EXPECT_TRUE(each_type_has(0));
	}
	EXPECT_GE(lanes_in_use(), TYPES);
	EXPECT_LE(lanes_in_use(), EXTMEM_PAGE_LANES);
	runtime_end(&rt);
}

TEST(a_type_may_move_into_the_slot_of_a_lane)
{
	struct extmem_charge last = { 0 };
	struct extmem_type *type = NULL;

	start_heap();
	on_thread(set_all, charges[0]);
	for (int i = 1 + TYPES; i < EXTMEM_MAX_TYPES; i++)
		type = numbered_type(i);
	extmem_set(&last, type, 77);
	EXPECT_TRUE(each_type_has(1));
	on_thread(release_all, charges[0]);
	EXPECT_EQ(77, stats().bytes);
	extmem_release(&last);
	runtime_end(&rt);
}

static void *charge_until_pending(void *count)
{
	while (make_garbage(KiB) == EXTMEM_OK && *(int *)count < MAX_WRAPPERS - 1)
		++*(int *)count;
	return NULL;
}

TEST(small_charges_add_up_to_a_request)
{
	int kib = 0;

	rt.opts.headroom = 4 * MiB;
	runtime_start(&rt);
	while (!rt.collections && kib < 8 * 1024) {
		on_thread(charge_until_pending, &kib);
		extmem_poll(rt.heap);
	}
	EXPECT_GE(kib, 4 * 1024 - 8);
	EXPECT_LE(kib, 4 * 1024 + 512);
	EXPECT_EQ(0, stats().bytes);
	runtime_end(&rt);
}

/* The small releases fill the lane's count of objects, and so carry the large charge out of it. */
static void *grow_between_releases(void *status)
{
	for (int i = 0; i < THREADS && *(int *)status == EXTMEM_OK; i++) {
		*(int *)status = make_garbage(200 * KiB);
		release_all(charges[i]);
	}
	return NULL;
}

TEST(growth_is_seen_when_a_release_empties_the_lane)
{
	int status = EXTMEM_OK;

	rt.opts.headroom = MiB;
	runtime_start(&rt);
	for (int i = 0; i < THREADS * CHARGES; i++)
		extmem_set(&charges[i / CHARGES][i % CHARGES], rt.type, 1);
	on_thread(grow_between_releases, &status);
	EXPECT_EQ(EXTMEM_PENDING, status);
	for (int i = 0; i < THREADS; i++)
		release_all(charges[i]);
	runtime_finalize(&rt);
	runtime_end(&rt);
}

static void *outlive_heap(void *row)
{
	set_all(row);
	rounds++;
	must(eventually(stop));
	return release_all(row);
}

TEST(a_heap_lasts_until_the_last_charge_in_a_lane_ends)
{
	start_heap();
	start_threads(outlive_heap, 0);
	ASSERT_TRUE(eventually(rounds == THREADS));
	extmem_heap_destroy(rt.heap);
	EXPECT_NE(NULL, strstr(read_file("/proc/self/maps"), "memfd:extmem"));
	stop = true;
	join_threads();
	EXPECT_EQ(NULL, strstr(read_file("/proc/self/maps"), "memfd:extmem"));
}

static void *churn(void *row)
{
	for (; !stop; rounds++) {
		set_all(row);
		release_all(row);
	}
	return set_all(row);
}

/* The library moves the page when it finds that the program has closed its memfd. */
TEST(nothing_is_lost_when_the_page_moves)
{
	start_heap();
	start_threads(churn, 0);
	ASSERT_TRUE(eventually(rounds > THREADS));
	must(!syscall(SYS_close_range, 48, ~0U, 0));
	EXPECT_EQ(0, extmem_reserve(rt.heap, KiB));
	stop = true;
	join_threads();
	EXPECT_TRUE(each_type_has(THREADS));
	start_threads(release_all, 1);
	join_threads();
	runtime_end(&rt);
}

TEST_HARNESS_MAIN
