// SPDX-License-Identifier: GPL-2.0-only
/* The preload's estimate and its wake-up. Run it with the preload in LD_PRELOAD. */
#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <sys/mman.h>

#include <extmem/preload.h>

#include "kselftest_harness.h"
#include "../helpers.h"

#define KIB	((int64_t)1024)
#define MIB	(1024 * KIB)
/* One sample, for a small block that the C library takes meanwhile. */
#define SLACK	(256 * KIB)

static struct extmem_preload *preload;
static volatile int wakes;

__attribute__((constructor)) static void find_preload(void)
{
	preload = dlsym(RTLD_DEFAULT, EXTMEM_PRELOAD_SYMBOL);
	if (!preload)
		ksft_exit_fail_msg("the preload is not loaded\n");
}

static int64_t live(void)
{
	return __atomic_load_n(&preload->live, __ATOMIC_RELAXED);
}

static void count_wake(void)
{
	wakes++;
	errno = EBADF;
}

static void wake_after(int64_t bytes)
{
	preload->wake = count_wake;
	__atomic_store_n(&preload->wake_above, live() + bytes, __ATOMIC_RELEASE);
}

static void *map(size_t size, int prot)
{
	return mmap(NULL, size, prot, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

static void *by_calloc(size_t size)
{
	return calloc(size / 8, 8);
}

static void *by_realloc(size_t size)
{
	return realloc(realloc(NULL, size / 2), size);
}

static void *by_reallocarray(size_t size)
{
	return reallocarray(NULL, size / 8, 8);
}

static void *by_aligned_alloc(size_t size)
{
	return aligned_alloc(64, size);
}

static void *by_memalign(size_t size)
{
	return memalign(64, size);
}

static void *by_posix_memalign(size_t size)
{
	void *block;

	return posix_memalign(&block, 64, size) ? NULL : block;
}

static void *(*const allocators[])(size_t) = {
	malloc, by_calloc, by_realloc, by_reallocarray, by_aligned_alloc, by_memalign,
	by_posix_memalign, valloc,
};

/* Returns the estimate of @count blocks, or -1 if some of it outlasts them. */
static int64_t estimate(void *(*allocate)(size_t), size_t size, size_t count)
{
	void **blocks = map(count * sizeof(*blocks), PROT_READ | PROT_WRITE);
	int64_t before = live(), held;

	for (size_t i = 0; i < count; i++)
		blocks[i] = allocate(size);
	held = live() - before;
	for (size_t i = 0; i < count; i++)
		free(blocks[i]);
	munmap(blocks, count * sizeof(*blocks));
	return live() == before ? held : -1;
}

TEST(a_large_block_counts_exactly)
{
	for (size_t i = 0; i < ARRAY_SIZE(allocators); i++) {
		EXPECT_EQ(estimate(allocators[i], 128 * KIB, 10), 1280 * KIB);
		EXPECT_EQ(estimate(allocators[i], 5 * MIB + 64, 3), 15 * MIB + 192);
	}
}

/* by_realloc() frees a third of what it allocates, and chance decides which samples. */
TEST(small_blocks_count_on_average)
{
	for (size_t i = 0; i < ARRAY_SIZE(allocators); i++) {
		int64_t error = estimate(allocators[i], 4 * KIB, 16384) - 64 * MIB;

		EXPECT_LE(llabs(error), allocators[i] == by_realloc ? 16 * MIB : SLACK);
	}
	EXPECT_LE(llabs(estimate(malloc, 32, 1 << 20) - 32 * MIB), SLACK);
}

/* A fixed stride would always choose the kept block of each 256 KiB, or never. */
TEST(a_rhythm_in_the_sizes_causes_no_bias)
{
	int64_t before = live();

	for (int i = 0; i < 16384; i++) {
		ASSERT_NE(malloc(16 * KIB), NULL);
		free(malloc(120 * KIB));
		free(malloc(120 * KIB));
	}
	EXPECT_LE(llabs(live() - before - 256 * MIB), 48 * MIB);
}

static void *leak_32_kib(void *unused)
{
	return malloc(32 * KIB);
}

TEST(short_threads_cause_no_bias)
{
	int64_t before = live();
	pthread_t thread;

	for (int i = 0; i < 4096; i++) {
		ASSERT_EQ(pthread_create(&thread, NULL, leak_32_kib, NULL), 0);
		pthread_join(thread, NULL);
	}
	EXPECT_LE(llabs(live() - before - 128 * MIB), 32 * MIB);
}

TEST(four_gibibytes_of_samples_are_all_kept)
{
	EXPECT_EQ(estimate(malloc, 128 * KIB, 32768), 4096 * MIB);
}

TEST(a_failure_changes_nothing)
{
	volatile size_t huge = SIZE_MAX / 2 + MIB;
	void *volatile block = malloc(MIB);
	int64_t before = live();
	void *unset;

	EXPECT_EQ(malloc(huge), NULL);
	EXPECT_EQ(calloc(huge, 2), NULL);
	EXPECT_EQ(realloc(block, huge), NULL);
	EXPECT_EQ(reallocarray(block, huge, 2), NULL);
	EXPECT_EQ(errno, ENOMEM);
	EXPECT_EQ(posix_memalign(&unset, 3, MIB), EINVAL);
	EXPECT_EQ(live(), before);
	free(block);
	EXPECT_EQ(live(), before - MIB);
	EXPECT_LE(llabs(estimate(malloc, KIB, 8192) - 8 * MIB), SLACK);
}

TEST(passing_the_mark_wakes_once)
{
	EXPECT_EQ(preload->size, sizeof(*preload));
	EXPECT_EQ(preload->wake_above, INT64_MAX);
	/* Let the allocator map what it needs, which could wake us too. */
	estimate(malloc, MIB, 20);
	wake_after(10 * MIB);
	for (int i = 0; i < 10; i++)
		estimate(malloc, MIB, 9);
	EXPECT_EQ(wakes, 0);
	errno = 0;
	estimate(malloc, MIB, 20);
	EXPECT_NE(errno, EBADF);
	EXPECT_EQ(wakes, 1);
	EXPECT_EQ(preload->wake_above, INT64_MAX);
}

TEST(mappings_wake_but_are_not_live)
{
	int64_t before = live();

	wake_after(10 * MIB);
	map(100 * MIB, PROT_NONE);
	map(6 * MIB, PROT_READ | PROT_WRITE);
	EXPECT_EQ(wakes, 0);
	map(6 * MIB, PROT_READ | PROT_WRITE);
	EXPECT_EQ(wakes, 1);
	EXPECT_EQ(live(), before);
}

static void *mailboxes[512];
static bool stop;

/* Each block is freed by whichever thread comes next. */
static void *trade_blocks(void *seed)
{
	while (!__atomic_load_n(&stop, __ATOMIC_RELAXED)) {
		void *block = malloc(rand_r(seed) % (200 * KIB));

		free(__atomic_exchange_n(&mailboxes[rand_r(seed) % ARRAY_SIZE(mailboxes)], block,
					 __ATOMIC_ACQ_REL));
	}
	return NULL;
}

TEST(threads_and_forks_leave_the_count_right)
{
	unsigned int seeds[] = { 1, 2, 3, 4 };
	pthread_t threads[ARRAY_SIZE(seeds)];
	int64_t before = live();
	int status;

	wake_after(4096 * MIB);
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		ASSERT_EQ(pthread_create(&threads[i], NULL, trade_blocks, &seeds[i]), 0);
	for (int i = 0; i < 40; i++) {
		if (!fork())
			_exit(preload->wake_above != INT64_MAX ||
			      estimate(malloc, MIB, 8) != 8 * MIB);
		ASSERT_GT(wait(&status), 0);
		EXPECT_EQ(status, 0);
	}
	__atomic_store_n(&stop, true, __ATOMIC_RELAXED);
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		pthread_join(threads[i], NULL);
	for (size_t i = 0; i < ARRAY_SIZE(mailboxes); i++)
		free(mailboxes[i]);
	EXPECT_LE(llabs(live() - before), SLACK);
}

TEST_HARNESS_MAIN
