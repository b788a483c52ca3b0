// SPDX-License-Identifier: GPL-2.0-only
/* The stacks and mappings in the preload's samples. Run it with the preload in LD_PRELOAD. */
#include <alloca.h>
#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>

#include <extmem/preload.h>

#include "kselftest_harness.h"
#include "../helpers.h"

#define MIB		((size_t)1 << 20)
#define THREADS		4

static const struct extmem_samples *samples;
static uintptr_t returns[8];

__attribute__((constructor)) static void find_preload(void)
{
	struct extmem_preload *preload = dlsym(RTLD_DEFAULT, EXTMEM_PRELOAD_SYMBOL);

	if (!preload)
		ksft_exit_fail_msg("the preload is not loaded\n");
	samples = preload->samples;
}

static const struct extmem_sample *sample_of(const void *block)
{
	for (int level = 0; level < EXTMEM_SAMPLE_LEVELS && samples->levels[level]; level++)
		for (uintptr_t i = 0; i < EXTMEM_LEVEL_KEYS(level); i++)
			if (samples->levels[level][i] == ~(uintptr_t)block)
				return (void *)((char *)samples->levels[level] +
						extmem_sample_offset(level, i));
	return NULL;
}

static const char *owner_of(const struct extmem_sample *sample)
{
	return sample ? samples->libraries[sample->library].name : "(no sample)";
}

/* Each level notes where it returns to, and takes @pad bytes of stack. */
static void *descend(int levels, size_t pad)
{
	volatile char *room = alloca(pad + 1);
	void *block;

	*room = 0;
	returns[levels] = (uintptr_t)__builtin_return_address(0);
	block = levels ? descend(levels - 1, pad) : malloc(MIB);
	return *room ? NULL : block;
}

static void *by_one_way(void)
{
	void *volatile block = descend(3, 0);

	return block;
}

static void *by_another_way(void)
{
	void *volatile block = descend(3, 0);

	return block;
}

/* Frees the block, and returns whether its frames after the first were those that were noted. */
static bool has_noted_stack(void *block, int levels)
{
	const struct extmem_sample *sample = sample_of(block);
	bool same = sample && sample->depth > levels + 1 &&
		    !memcmp(sample->frames + 1, returns, (levels + 1) * sizeof(*returns));

	free(block);
	return same;
}

TEST(a_stack_is_right_when_it_is_new_and_when_it_is_remembered)
{
	for (int turn = 0; turn < 100; turn++) {
		int levels = turn % 7;

		ASSERT_TRUE(has_noted_stack(descend(levels, turn % 3 * 3000), levels));
	}
}

TEST(two_stacks_of_one_depth_with_one_caller_are_told_apart)
{
	for (int turn = 0; turn < 4; turn++) {
		ASSERT_TRUE(has_noted_stack(by_one_way(), 3));
		ASSERT_TRUE(has_noted_stack(by_another_way(), 3));
	}
}

TEST(what_the_c_library_allocates_is_its_callers)
{
	char *text = memset(calloc(1, MIB), 'x', MIB - 1), *copy = strdup(text);

	EXPECT_STREQ("stacks", owner_of(sample_of(text)));
#ifdef __GLIBC__
	EXPECT_STREQ("stacks", owner_of(sample_of(copy)));
#else
	/* musl is built without unwinding tables, so a stack ends inside it. */
	EXPECT_EQ(1, sample_of(copy)->depth);
	EXPECT_NE(NULL, strstr(owner_of(sample_of(copy)), "ld-musl"));
#endif
	free(copy);
	free(text);
}

/* musl builds these on malloc() and aligned_alloc(). */
TEST(every_allocating_function_gives_its_callers_stack)
{
	void *blocks[] = { calloc(1, MIB), aligned_alloc(64, MIB), memalign(64, MIB), valloc(MIB),
			   reallocarray(NULL, 1, MIB), NULL };
	uintptr_t caller = (uintptr_t)__builtin_return_address(0);

	ASSERT_EQ(0, posix_memalign(&blocks[ARRAY_SIZE(blocks) - 1], 64, MIB));
	for (size_t i = 0; i < ARRAY_SIZE(blocks); i++) {
		const struct extmem_sample *sample = sample_of(blocks[i]);
		bool has_caller = false;

		ASSERT_STREQ("stacks", owner_of(sample));
		for (int frame = 1; frame < sample->depth; frame++)
			has_caller |= sample->frames[frame] == caller;
		EXPECT_TRUE(has_caller);
		free(blocks[i]);
	}
}

static void *volatile from_handler;

static void allocate_in_handler(int signal __attribute__((unused)))
{
	from_handler = descend(2, 0);
}

TEST(a_handler_on_another_stack_has_its_frames)
{
	static char room[1 << 16];
	struct sigaction action = { .sa_handler = allocate_in_handler, .sa_flags = SA_ONSTACK };

	ASSERT_EQ(0, sigaltstack(&(stack_t){ .ss_sp = room, .ss_size = sizeof(room) }, NULL));
	ASSERT_EQ(0, sigaction(SIGUSR1, &action, NULL));
	for (int turn = 0; turn < 2; turn++) {
		raise(SIGUSR1);
		ASSERT_TRUE(has_noted_stack(from_handler, 2));
	}
}

/* For a moment its frame says that it was called from where nothing is mapped. */
static void *with_a_wrong_return_address(void)
{
	uintptr_t *volatile place = (uintptr_t *)__builtin_frame_address(0) + 1;
	uintptr_t right = *place;
	void *block;

	*place = 0x1234;
	block = descend(0, 0);
	*place = right;
	return block;
}

TEST(a_wild_return_address_ends_the_stack)
{
	void *block = with_a_wrong_return_address();

	EXPECT_EQ(2, sample_of(block)->depth);
	free(block);
}

static char *map(void *at, size_t size)
{
	return mmap(at, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | (at ? MAP_FIXED : 0), -1, 0);
}

/* The bytes of the ranges that lie within these addresses, and belong to this program. */
static size_t mapped(const char *start, size_t size)
{
	size_t bytes = 0;

	for (int i = 0; i < EXTMEM_MAX_MAPPINGS; i++) {
		uint64_t range = samples->mappings[i];

		if (extmem_range_start(range) - (uintptr_t)start < size &&
		    !strcmp("stacks", owner_of(sample_of(&samples->mappings[i]))))
			bytes += extmem_range_length(range);
	}
	return bytes;
}

TEST(a_mapping_follows_every_cut)
{
	char *start = map(NULL, 16 * MIB);

	ASSERT_EQ(16 * MIB, mapped(start, 16 * MIB));
	ASSERT_EQ(0, munmap(start, MIB));
	ASSERT_EQ(0, munmap(start + 14 * MIB, 2 * MIB));
	ASSERT_EQ(0, munmap(start + 4 * MIB, 4 * MIB));
	EXPECT_EQ(9 * MIB, mapped(start, 16 * MIB));
	ASSERT_EQ(-1, munmap(start + MIB + 1, MIB));
	ASSERT_EQ(EINVAL, errno);
	ASSERT_EQ(start + 2 * MIB, map(start + 2 * MIB, MIB));
	EXPECT_EQ(9 * MIB, mapped(start, 16 * MIB));
	ASSERT_EQ(start + 3 * MIB, map(start + 3 * MIB, 2 * MIB));
	EXPECT_EQ(10 * MIB, mapped(start, 16 * MIB));
	ASSERT_EQ(0, munmap(start, 16 * MIB));
	EXPECT_EQ(0, mapped(start, 16 * MIB));
}

TEST(a_mapping_follows_a_move)
{
	char *start = map(NULL, 16 * MIB), *goal = start + 8 * MIB;

	ASSERT_EQ(0, munmap(start + MIB, 15 * MIB));
	ASSERT_EQ(goal, mremap(start, MIB, 4 * MIB, MREMAP_MAYMOVE | MREMAP_FIXED, goal));
	ASSERT_EQ(MAP_FAILED, mremap(goal, 4 * MIB, 0, 0));
	EXPECT_EQ(0, mapped(start, 8 * MIB));
	EXPECT_EQ(4 * MIB, mapped(goal, 8 * MIB));
}

static void *cut_and_map(void *part)
{
	for (int i = 0; i < 2000; i++) {
		char *own = map(NULL, 3 * MIB);

		munmap(own + MIB, MIB);
		munmap(own, MIB);
		munmap(own + 2 * MIB, MIB);
		if (i < 16)
			munmap((char *)part + i * MIB, MIB / 2);
	}
	return NULL;
}

TEST(threads_that_cut_one_mapping_leave_it_right)
{
	size_t before = mapped(NULL, SIZE_MAX);
	char *shared = map(NULL, 16 * MIB * THREADS);
	pthread_t threads[THREADS];

	for (int i = 0; i < THREADS; i++)
		ASSERT_EQ(0, pthread_create(&threads[i], NULL, cut_and_map, shared + 16 * MIB * i));
	for (int i = 0; i < THREADS; i++)
		ASSERT_EQ(0, pthread_join(threads[i], NULL));
	EXPECT_EQ(before + 8 * MIB * THREADS, mapped(NULL, SIZE_MAX));
}

TEST_HARNESS_MAIN
