// SPDX-License-Identifier: GPL-2.0-only

#include <errno.h>
#include <kselftest_harness.h>

#include "graph.h"

#define MILLION	1000000

FIXTURE(search) {
	struct graph g;
	struct object *globals;
	struct object *thing;
	struct extmem_reference *found;
};

FIXTURE_SETUP(search)
{
	graph_init(&self->g, MILLION + 10);
	self->globals = graph_child(&self->g, NULL, "_G", 0);
	self->thing = graph_object(&self->g, 0);
	self->found = NULL;
}

FIXTURE_TEARDOWN(search)
{
	free(self->found);
	graph_free(&self->g);
}

static int find(FIXTURE_DATA(search) * self, unsigned int flags)
{
	free(self->found);
	self->found = NULL;
	return extmem_find_references(&self->g.tracer, self->thing, flags, &self->found);
}

#define EXPECT_FOUND(i, from, text) do {			\
	const struct extmem_reference *found = &self->found[i];	\
								\
	EXPECT_EQ(found->referrer, (void *)(from));		\
	EXPECT_STREQ(found->key, text);				\
} while (0)

TEST_F(search, a_field_is_found_under_its_name)
{
	struct object *y = graph_child(&self->g, graph_child(&self->g, self->globals, "x", 0),
				       "y", 0);

	EDGE(&self->g, y, self->thing, "z");
	ASSERT_EQ(find(self, 0), 1);
	EXPECT_FOUND(0, y, "edge: z");
	EXPECT_EQ(self->found[0].key_len, 7);
	EXPECT_FALSE(self->found[0].weak);
}

TEST_F(search, nothing_refers_to_it)
{
	EDGE(&self->g, graph_object(&self->g, 0), self->thing, "from garbage");
	EDGE(&self->g, self->globals, NULL, "nil");
	EXPECT_EQ(find(self, 0), 0);
}

TEST_F(search, each_kind_has_its_label_and_roots_come_first)
{
	struct object *far = graph_chain(&self->g, self->globals, 2, 0);

	EDGE(&self->g, far, self->thing, .kind = EXTMEM_EDGE_INDEX, .index = INT64_MIN);
	EDGE(&self->g, self->globals, self->thing, "alice", .kind = EXTMEM_EDGE_ENTRY);
	EDGE(&self->g, self->globals, self->thing, "upvalue x", .kind = EXTMEM_EDGE_INTERNAL);
	EDGE(&self->g, NULL, self->thing, EXTMEM_MACHINE_STACK, .flags = EXTMEM_EDGE_FALLBACK);
	ASSERT_EQ(find(self, 0), 4);
	EXPECT_FOUND(0, NULL, "edge: machine stack");
	EXPECT_FOUND(1, self->globals, "edge: alice");
	EXPECT_FOUND(2, self->globals, "edge: upvalue x");
	EXPECT_FOUND(3, far, "edge: [-9223372036854775808]");
}

TEST_F(search, a_referrer_stands_once_under_a_key)
{
	struct object *other = graph_child(&self->g, self->globals, "other", 0);

	for (int i = 0; i < 3; i++) {
		EDGE(&self->g, NULL, self->thing, "a");
		EDGE(&self->g, other, self->thing, "a");
		EDGE(&self->g, other, self->thing, "b");
	}
	ASSERT_EQ(find(self, 0), 3);
	EXPECT_FOUND(0, NULL, "edge: a");
	EXPECT_FOUND(1, other, "edge: a");
	EXPECT_FOUND(2, other, "edge: b");
}

TEST_F(search, a_label_keeps_its_bytes)
{
	static const char odd[] = "a\0\"\n\xff<b>%s";

	EDGE(&self->g, self->globals, self->thing, odd, sizeof(odd) - 1);
	EDGE(&self->g, self->globals, self->thing, "a");
	EDGE(&self->g, self->globals, self->thing, "");
	EDGE(&self->g, NULL, self->thing, NULL);
	ASSERT_EQ(find(self, 0), 4);
	EXPECT_FOUND(0, NULL, "edge: ");
	ASSERT_EQ(self->found[1].key_len, strlen("edge: ") + sizeof(odd) - 1);
	EXPECT_EQ(memcmp(self->found[1].key + strlen("edge: "), odd, sizeof(odd)), 0);
	EXPECT_FOUND(2, self->globals, "edge: a");
	EXPECT_FOUND(3, self->globals, "edge: ");
}

TEST_F(search, rooted_leaves_out_what_only_the_thing_keeps)
{
	struct object *child = graph_child(&self->g, self->thing, "child", 0);
	struct object *shared = graph_child(&self->g, self->thing, "shared", 0);

	EDGE(&self->g, self->globals, self->thing, "thing");
	EDGE(&self->g, graph_chain(&self->g, self->globals, 5, 0), shared, "shared");
	EDGE(&self->g, self->thing, self->thing, "self");
	EDGE(&self->g, child, self->thing, "parent");
	EDGE(&self->g, shared, self->thing, "owner");
	ASSERT_EQ(find(self, 0), 4);
	EXPECT_FOUND(2, self->thing, "edge: self");
	EXPECT_FOUND(3, child, "edge: parent");
	ASSERT_EQ(find(self, EXTMEM_FIND_ROOTED), 2);
	EXPECT_FOUND(0, self->globals, "edge: thing");
	EXPECT_FOUND(1, shared, "edge: owner");
}

TEST_F(search, a_weak_edge_is_marked_and_not_followed)
{
	struct object *dying = graph_object(&self->g, 0);

	EDGE(&self->g, self->globals, self->thing, "cache", .flags = EXTMEM_EDGE_WEAK);
	EDGE(&self->g, self->globals, dying, "cache", .flags = EXTMEM_EDGE_WEAK);
	EDGE(&self->g, dying, self->thing, "unseen");
	ASSERT_EQ(find(self, 0), 1);
	EXPECT_FOUND(0, self->globals, "edge: cache (weak)");
	EXPECT_TRUE(self->found[0].weak);
	EXPECT_EQ(dying->announced + dying->traced, 0);
}

TEST_F(search, a_weak_tables_value_is_as_strong_as_its_key)
{
	struct object *late = graph_chain(&self->g, self->globals, 3, 0);
	struct object *inner = graph_child(&self->g, self->thing, "inner", 0);

	EDGE(&self->g, self->globals, self->thing, "live", .key = late);
	EDGE(&self->g, self->globals, self->thing, "dead", .key = graph_object(&self->g, 0));
	EDGE(&self->g, self->globals, self->thing, "itself", .key = self->thing);
	EDGE(&self->g, self->globals, self->thing, "its own", .key = inner);
	for (unsigned int flags = 0; flags <= EXTMEM_FIND_ROOTED; flags++) {
		ASSERT_EQ(find(self, flags), 4);
		EXPECT_FOUND(0, self->globals, "edge: live");
		EXPECT_FOUND(1, self->globals, "edge: dead (weak)");
		EXPECT_FOUND(2, self->globals, "edge: itself (weak)");
		EXPECT_FOUND(3, self->globals, "edge: its own (weak)");
	}
}

TEST_F(search, a_weak_tables_value_is_followed_once_its_key_is)
{
	struct object *late = graph_chain(&self->g, self->globals, 3, 0);
	struct object *keys[] = { late, self->thing, graph_object(&self->g, 0) };
	struct object *values[3];

	for (int i = 0; i < 3; i++) {
		values[i] = EDGE(&self->g, self->globals, graph_object(&self->g, 0),
				 .key = keys[i]);
		EDGE(&self->g, values[i], self->thing, "back");
	}
	ASSERT_EQ(find(self, 0), 2);
	EXPECT_FOUND(0, values[0], "edge: back");
	EXPECT_FOUND(1, values[1], "edge: back");
	EXPECT_EQ(find(self, EXTMEM_FIND_ROOTED), 1);
}

TEST_F(search, an_object_is_new_once_and_traced_once)
{
	struct object *key = graph_object(&self->g, 0);
	struct object *a = graph_object(&self->g, 0);

	EDGE(&self->g, NULL, a, .flags = EXTMEM_EDGE_FALLBACK);
	EDGE(&self->g, self->globals, a, .key = key);
	EDGE(&self->g, self->globals, key, "key");
	EDGE(&self->g, key, a, "a");
	EDGE(&self->g, a, a, "self");
	EDGE(&self->g, a, self->globals, "globals");
	EDGE(&self->g, a, self->thing, "thing");
	ASSERT_EQ(find(self, 0), 1);
	for (size_t i = 0; i < self->g.n_objects; i++) {
		struct object *object = &self->g.objects[i];

		EXPECT_EQ(object->announced, object != self->thing);
		EXPECT_EQ(object->traced, 1);
	}
}

TEST_F(search, a_chain_of_a_million)
{
	struct object *last = graph_chain(&self->g, self->globals, MILLION, 0);

	EDGE(&self->g, last, self->thing, "end");
	ASSERT_EQ(find(self, 0), 1);
	EXPECT_FOUND(0, last, "edge: end");
}

/* Sweeping the table until nothing changes would take a sweep for each entry. */
TEST_F(search, a_chain_of_weak_keys_in_the_worst_order)
{
	struct object *last = graph_object(&self->g, 0), *value = last;

	for (int i = 0; i < MILLION / 5; i++) {
		struct object *key = graph_object(&self->g, 0);

		EDGE(&self->g, self->globals, value, .key = key);
		value = key;
	}
	EDGE(&self->g, self->globals, value, "first key");
	EDGE(&self->g, last, self->thing, "end");
	ASSERT_EQ(find(self, 0), 1);
	EXPECT_FOUND(0, last, "edge: end");
}

TEST_F(search, one_array_that_is_full_of_it)
{
	for (int i = 0; i < MILLION / 5; i++)
		EDGE(&self->g, self->globals, self->thing, .kind = EXTMEM_EDGE_INDEX, .index = i);
	ASSERT_EQ(find(self, 0), MILLION / 5);
	EXPECT_FOUND(MILLION / 5 - 1, self->globals, "edge: [199999]");
}

static int give_up(void *ctx, struct extmem_walk *walk, void *object)
{
	((struct object *)object)->traced++;
	return -EINTR;
}

TEST_F(search, a_tracers_error_ends_it)
{
	struct object *second = graph_child(&self->g, NULL, "second", 0);

	self->g.tracer.trace = give_up;
	EXPECT_EQ(find(self, 0), -EINTR);
	EXPECT_EQ(self->found, NULL);
	EXPECT_EQ(second->traced, 0);
}

TEST_F(search, bad_arguments_are_refused)
{
	struct extmem_tracer tracer = self->g.tracer;
	struct extmem_holder *holders;

	EXPECT_EQ(find(self, 2), -EINVAL);
	EXPECT_EQ(extmem_find_references(NULL, self->thing, 0, &self->found), -EINVAL);
	EXPECT_EQ(extmem_find_references(&tracer, NULL, 0, &self->found), -EINVAL);
	EXPECT_EQ(extmem_find_references(&tracer, self->thing, 0, NULL), -EINVAL);
	EXPECT_EQ(extmem_holders(&tracer, 0, NULL), -EINVAL);
	tracer.size = 0;
	EXPECT_EQ(extmem_holders(&tracer, 0, &holders), -EINVAL);
	tracer = self->g.tracer;
	tracer.roots = NULL;
	EXPECT_EQ(extmem_holders(&tracer, 0, &holders), -EINVAL);

	EDGE(&self->g, self->globals, self->thing, .kind = EXTMEM_EDGE_INTERNAL + 1);
	EXPECT_EQ(find(self, 0), -EINVAL);
	self->globals->first->edge = (struct extmem_edge){ self->thing, .flags = 1U << 31 };
	EXPECT_EQ(find(self, 0), -EINVAL);
}

TEST_HARNESS_MAIN
