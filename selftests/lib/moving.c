// SPDX-License-Identifier: GPL-2.0-only
/*
 * A precise, copying collector on libextmem. Its mutator holds bare pointers across
 * allocations, so a collection anywhere but at a poll corrupts the heap.
 */
#include <kselftest_harness.h>

#include <extmem.h>

#include "../helpers.h"

#define CELLS	4096
#define KEPT	8

struct cell {
	struct cell *next;
	struct cell *forward;
	struct extmem_charge charge;
	long number;
};

static struct cell spaces[2][CELLS], *space = spaces[0], *root;
static size_t used;
static struct extmem_heap *heap;
static struct extmem_type *type;

static enum extmem_answer collect(void *ctx, const struct extmem_request *request)
{
	struct cell *from = space;
	size_t from_used = used;

	space = spaces[from == spaces[0]];
	used = 0;
	for (struct cell **link = &root; *link; link = &(*link)->next) {
		space[used] = **link;
		(*link)->forward = &space[used];
		*link = &space[used++];
	}
	for (size_t i = 0; i < from_used; i++) {
		if (!from[i].forward)
			extmem_release(&from[i].charge);
		from[i] = (struct cell){ .number = -1 };
	}
	return EXTMEM_DONE;
}

/* What a runtime's own call for external memory is free to do. */
static void collect_in_wake(void *ctx)
{
	collect(NULL, NULL);
}

static void poll_in_wake(void *ctx)
{
	extmem_poll_at(heap, "loop");
}

static void start(void (*wake)(void *ctx))
{
	static const char *const sites[] = { "loop", NULL };
	struct extmem_heap_opts opts = {
		.size = sizeof(opts), .collect = collect, .wake = wake, .sites = sites,
	};

	must(!extmem_heap_create(&opts, &heap) && !extmem_type(heap, "cell", NULL, &type));
}

static bool list_is_intact(long newest)
{
	struct cell *cell = root;

	for (long number = newest; number >= 0 && number > newest - KEPT; number--) {
		if (!cell || cell->number != number || extmem_get(&cell->charge) != FRAME)
			return false;
		if (number == newest - KEPT + 1)
			cell->next = NULL;
		cell = cell->next;
	}
	return true;
}

/* With @forget_root it keeps a bare pointer across one early poll. */
static bool mutate(bool forget_root)
{
	for (long number = 0; number < 20000; number++) {
		struct cell *old = root, *cell = &space[used++];

		must(used < CELLS);
		*cell = (struct cell){ .number = number };
		extmem_set(&cell->charge, type, FRAME);
		cell->next = old;
		root = cell;
		if (extmem_pending(heap))
			extmem_poll_at(heap, "loop");
		if (forget_root && number == 3 && cell->number != number)
			return false;
		if (!list_is_intact(number))
			return false;
	}
	return true;
}

static struct extmem_stats stats(void)
{
	struct extmem_stats figures = { .size = sizeof(figures) };

	must(!extmem_stats(heap, &figures));
	return figures;
}

TEST(a_collection_at_an_allocation_point_corrupts_the_heap)
{
	start(collect_in_wake);
	EXPECT_FALSE(mutate(false));
}

TEST(deferred_collections_keep_it_intact_and_small)
{
	start(NULL);
	EXPECT_TRUE(mutate(false));
	EXPECT_GT(stats().collections, 100);
	EXPECT_LT(stats().peak_bytes, 32 * MiB);
}

TEST(a_poll_planted_at_an_allocation_point_does_no_harm)
{
	start(poll_in_wake);
	EXPECT_TRUE(mutate(false));
	EXPECT_EQ(stats().requests, stats().violations);
}

static int run_seeded(int seed, bool forget_root)
{
	pid_t pid = spawn();
	char text[16];

	if (pid)
		return reap(pid);
	snprintf(text, sizeof(text), "%d", seed);
	setenv("EXTMEM_SEED", seed ? text : "", 1);
	setenv("EXTMEM_VERIFY", "1", 1);
	start(NULL);
	_exit(!mutate(forget_root));
}

TEST(seeds_find_a_missing_root_that_ordinary_runs_do_not)
{
	int found = 0;

	EXPECT_EQ(0, run_seeded(0, true));
	EXPECT_EQ(0, run_seeded(1, false));
	for (int seed = 1; seed <= 40 && !found; seed++)
		found += run_seeded(seed, true) == 1;
	EXPECT_EQ(1, found);
}

TEST_HARNESS_MAIN
