// SPDX-License-Identifier: GPL-2.0-only
/* Counted allocation. */
#include <dirent.h>
#include <kselftest_harness.h>

#include "runtime.h"

#define OPTIONS(sanitizer)						\
	const char *__##sanitizer##_default_options(void)		\
	{								\
		return "allocator_may_return_null=1";			\
	}

OPTIONS(asan)
OPTIONS(tsan)

TEST(blocks_are_counted_through_every_call)
{
	char *block, *zeroed;

	runtime_start(&rt);
	block = extmem_malloc(rt.type, 100);
	zeroed = extmem_calloc(rt.type, 10, 30);
	EXPECT_EQ(0, (uintptr_t)block % _Alignof(max_align_t));
	EXPECT_EQ(0, zeroed[299]);
	EXPECT_EQ(400, stats().bytes);
	strcpy(block, "kept");
	block = extmem_realloc(rt.type, block, MiB);
	EXPECT_STREQ("kept", block);
	EXPECT_EQ(MiB + 300, stats().bytes);
	block = extmem_realloc(rt.type, block, 0);
	EXPECT_NE(NULL, block);
	extmem_free(block);
	extmem_free(NULL);
	EXPECT_EQ(1, stats().objects);
	extmem_heap_destroy(rt.heap);
	extmem_free(zeroed);
	rt.heap = NULL;
	runtime_end(&rt);
}

TEST(aligned_blocks_are_aligned_and_can_grow)
{
	runtime_start(&rt);
	for (size_t alignment = 1; alignment <= 64 * KiB; alignment *= 2) {
		char *block = extmem_aligned_alloc(rt.type, alignment, 5);

		ASSERT_EQ(0, (uintptr_t)block % alignment);
		ASSERT_EQ(5, stats().bytes);
		strcpy(block, "kept");
		block = extmem_realloc(rt.type, block, 50);
		ASSERT_STREQ("kept", block);
		ASSERT_EQ(50, stats().bytes);
		extmem_free(block);
	}
	EXPECT_EQ(NULL, extmem_aligned_alloc(rt.type, 48, 5));
	runtime_end(&rt);
}

TEST(failure_leaves_the_counters_as_they_were)
{
	void *block;

	runtime_start(&rt);
	block = extmem_malloc(rt.type, 100);
	EXPECT_EQ(NULL, extmem_malloc(rt.type, SIZE_MAX));
	EXPECT_EQ(ENOMEM, errno);
	EXPECT_EQ(NULL, extmem_malloc(rt.type, EXTMEM_MAX_BYTES));
	EXPECT_EQ(NULL, extmem_calloc(rt.type, SIZE_MAX / 2 + 2, 2));
	EXPECT_EQ(NULL, extmem_aligned_alloc(rt.type, 64, SIZE_MAX - 8));
	EXPECT_EQ(NULL, extmem_realloc(rt.type, block, SIZE_MAX - 8));
	EXPECT_EQ(NULL, extmem_realloc(rt.type, block, EXTMEM_MAX_BYTES));
	EXPECT_EQ(100, stats().peak_bytes);
	EXPECT_EQ(100, stats().bytes);
	extmem_free(block);
	runtime_end(&rt);
}

TEST(blocks_off_the_books_are_shown_apart_and_bring_no_collection)
{
	void *block;

	runtime_start(&rt);
	block = extmem_malloc(type_in(rt.heap, "mapped",
				      (struct extmem_type_opts){ .flags = EXTMEM_TYPE_UNCOUNTED }),
			      64 * MiB);
	EXPECT_EQ(EXTMEM_OK, make_garbage(MiB));
	EXPECT_EQ(64 * MiB, stats().uncounted_bytes);
	EXPECT_EQ(MiB, stats().bytes);
	extmem_free(block);
	EXPECT_EQ(0, stats().uncounted_bytes + stats().requests);
	EXPECT_EQ(MiB, stats().bytes);
	runtime_end(&rt);
}

static bool has_free_thread(void)
{
	DIR *tasks = opendir("/proc/self/task");
	struct dirent *task;
	bool found = false;
	char path[300];

	must(tasks);
	while ((task = readdir(tasks))) {
		snprintf(path, sizeof(path), "/proc/self/task/%s/comm", task->d_name);
		found |= !strcmp(read_file(path), "extmem-free\n");
	}
	closedir(tasks);
	return found;
}

TEST(the_background_thread_starts_only_when_asked)
{
	runtime_start(&rt);
	extmem_free(extmem_malloc(rt.type, FRAME));
	extmem_free_later(extmem_malloc(rt.type, 10));
	EXPECT_FALSE(stats().bytes || has_free_thread());
	extmem_free_later(extmem_aligned_alloc(rt.type, 4096, FRAME));
	EXPECT_TRUE(eventually(!stats().bytes && has_free_thread()));
}

static void *blocks[2000];

static enum extmem_answer free_all_later(struct runtime *runtime)
{
	for (size_t i = 0; i < ARRAY_SIZE(blocks); i++)
		extmem_free_later(blocks[i]);
	return EXTMEM_DONE;
}

TEST(a_collection_drains_the_blocks_that_wait)
{
	rt.on_collect = free_all_later;
	runtime_start(&rt);
	for (size_t i = 0; i < ARRAY_SIZE(blocks); i++)
		blocks[i] = extmem_malloc(rt.type, 8 * KiB);
	EXPECT_EQ(1, extmem_poll(rt.heap));
	EXPECT_EQ(0, stats().bytes);
	EXPECT_EQ(ARRAY_SIZE(blocks) * 8 * KiB, stats().freed_bytes);
}

TEST_HARNESS_MAIN
