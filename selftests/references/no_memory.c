// SPDX-License-Identifier: GPL-2.0-only
/* Fail each allocation of a search in turn. The linker's --wrap leads them here. */

#include <errno.h>
#include <kselftest_harness.h>

#include "graph.h"

static long countdown;
static long blocks;

void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_reallocarray(void *block, size_t count, size_t size);
void __real_free(void *block);

static bool fails(bool new_block)
{
	if (!--countdown)
		return true;
	blocks += new_block;
	return false;
}

void *__wrap_malloc(size_t size)
{
	return fails(true) ? NULL : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size)
{
	return fails(true) ? NULL : __real_calloc(count, size);
}

void *__wrap_reallocarray(void *block, size_t count, size_t size)
{
	return fails(!block) ? NULL : __real_reallocarray(block, count, size);
}

void __wrap_free(void *block)
{
	blocks -= !!block;
	__real_free(block);
}

static struct graph graph;
static struct object *thing;

/* Enough of each kind of edge to make each of the search's tables grow. */
static void build(void)
{
	static char names[200][8];

	graph_init(&graph, 10000);
	thing = graph_object(&graph, 1);
	for (int i = 0; i < 200; i++) {
		struct object *key = graph_object(&graph, 1), *value = graph_object(&graph, 0);

		snprintf(names[i], sizeof(names[i]), "n%d", i);
		EDGE(&graph, NULL, value, names[i], .key = key);
		EDGE(&graph, NULL, key, names[i], .flags = EXTMEM_EDGE_FALLBACK);
		EDGE(&graph, value, thing, names[i]);
		graph_tree(&graph, value, 10, 1);
		extmem_share(value->charges, graph.type, names[i], 1);
	}
}

static int search(bool holders, void **result)
{
	if (holders)
		return extmem_holders(&graph.tracer, 0, (struct extmem_holder **)result);
	return extmem_find_references(&graph.tracer, thing, 0, (struct extmem_reference **)result);
}

TEST(every_failure_is_reported_and_leaks_nothing)
{
	build();
	for (int holders = 0; holders < 2; holders++) {
		long before = blocks, allocations;
		void *result;

		countdown = 0;
		ASSERT_GE(search(holders, &result), 200);
		free(result);
		allocations = -countdown;
		ASSERT_GT(allocations, 30);

		for (long n = 1; n <= allocations; n++) {
			result = NULL;
			countdown = n;
			ASSERT_EQ(search(holders, &result), -ENOMEM);
			ASSERT_EQ(result, NULL);
			ASSERT_EQ(blocks, before);
		}
	}
	graph_free(&graph);
}

TEST_HARNESS_MAIN
