// SPDX-License-Identifier: GPL-2.0-only

#include <kselftest_harness.h>

#include "graph.h"

#define MILLION	1000000

FIXTURE(holders) {
	struct graph g;
	struct object *globals;
	struct extmem_holder *list;
};

FIXTURE_SETUP(holders)
{
	graph_init(&self->g, MILLION + 10);
	self->globals = graph_child(&self->g, NULL, "_G", 0);
	self->list = NULL;
}

FIXTURE_TEARDOWN(holders)
{
	free(self->list);
	graph_free(&self->g);
}

static int list(FIXTURE_DATA(holders) * self, size_t max)
{
	free(self->list);
	self->list = NULL;
	return extmem_holders(&self->g.tracer, max, &self->list);
}

static struct object *global(FIXTURE_DATA(holders) * self, const char *name, uint64_t bytes)
{
	return graph_child(&self->g, self->globals, name, bytes);
}

#define EXPECT_GROUP(i, text, count, total) do {		\
	const struct extmem_holder *group = &self->list[i];	\
								\
	EXPECT_STREQ(group->path, text);			\
	EXPECT_EQ(group->objects, count);			\
	EXPECT_EQ(group->bytes, total);				\
} while (0)

TEST_F(holders, nothing_is_charged_or_even_rooted)
{
	graph_object(&self->g, 100);
	EXPECT_EQ(list(self, 0), 0);
	self->g.roots.first = NULL;
	EXPECT_EQ(list(self, 0), 0);
}

TEST_F(holders, the_most_bytes_come_first)
{
	struct object *logo = global(self, "logo", 5000);
	struct object *cache = global(self, "cache", 0);

	global(self, "icon", 5000);
	for (int i = 0; i < 412; i++)
		graph_child(&self->g, graph_element(&self->g, cache, i, 0), "image", 100);
	ASSERT_EQ(list(self, 0), 3);
	EXPECT_GROUP(0, "_G.cache[*].image", 412, 41200);
	EXPECT_GROUP(1, "_G.logo", 1, 5000);
	EXPECT_GROUP(2, "_G.icon", 1, 5000);
	EXPECT_EQ(self->list[1].example, (void *)logo);
	ASSERT_EQ(list(self, 1), 1);
	EXPECT_GROUP(0, "_G.cache[*].image", 412, 41200);
	EXPECT_EQ(list(self, SIZE_MAX), 3);
}

TEST_F(holders, the_shortest_strong_path_wins_and_then_the_first)
{
	struct object *image = graph_object(&self->g, 1);

	EDGE(&self->g, NULL, image, "weak", .flags = EXTMEM_EDGE_WEAK);
	EDGE(&self->g, graph_chain(&self->g, self->globals, 2, 0), image, "far");
	EDGE(&self->g, global(self, "first", 0), image, "metatable", .kind = EXTMEM_EDGE_INTERNAL);
	EDGE(&self->g, global(self, "second", 0), image, "image");
	ASSERT_EQ(list(self, 0), 1);
	EXPECT_GROUP(0, "_G.first.<metatable>", 1, 1);
}

TEST_F(holders, the_machine_stack_explains_only_what_nothing_else_does)
{
	struct object *named = graph_child(&self->g, global(self, "a", 0), "b", 2);
	struct object *local = graph_object(&self->g, 0);

	graph_child(&self->g, local, "image", 1);
	EDGE(&self->g, NULL, named, EXTMEM_MACHINE_STACK, .flags = EXTMEM_EDGE_FALLBACK);
	EDGE(&self->g, NULL, local, EXTMEM_MACHINE_STACK, .flags = EXTMEM_EDGE_FALLBACK);
	ASSERT_EQ(list(self, 0), 2);
	EXPECT_GROUP(0, "_G.a.b", 1, 2);
	EXPECT_GROUP(1, "machine stack.image", 1, 1);
}

TEST_F(holders, a_weak_table_holds_the_values_of_live_keys)
{
	struct object *table = global(self, "extras", 0);
	struct object *key = graph_chain(&self->g, self->globals, 2, 0);

	EDGE(&self->g, table, graph_object(&self->g, 1), .kind = EXTMEM_EDGE_ENTRY, .key = key);
	EDGE(&self->g, table, graph_object(&self->g, 2), .kind = EXTMEM_EDGE_ENTRY,
	     .key = graph_object(&self->g, 0));
	ASSERT_EQ(list(self, 0), 1);
	EXPECT_GROUP(0, "_G.extras[*]", 1, 1);
}

TEST_F(holders, more_than_16_fields_that_lead_to_charges_fold)
{
	struct object *users = global(self, "users", 0);
	char names[300][8];

	for (int i = 0; i < 300; i++) {
		snprintf(names[i], sizeof(names[i]), "u%d", i);
		graph_child(&self->g, graph_child(&self->g, users, names[i], 0), "photo", i < 16);
	}
	ASSERT_EQ(list(self, 0), 16);
	EXPECT_GROUP(15, "_G.users.u15.photo", 1, 1);

	graph_child(&self->g, graph_child(&self->g, users, "last", 0), "photo", 1);
	ASSERT_EQ(list(self, 0), 1);
	EXPECT_GROUP(0, "_G.users[*].photo", 17, 17);
}

TEST_F(holders, a_list_of_a_million_is_one_group)
{
	graph_chain(&self->g, global(self, "queue", 1), MILLION, 1);
	graph_child(&self->g, global(self, "cursor", 0), "next", 1);
	ASSERT_EQ(list(self, 0), 2);
	EXPECT_GROUP(0, "_G.queue.**", MILLION + 1, MILLION + 1);
	EXPECT_GROUP(1, "_G.cursor.next", 1, 1);
}

TEST_F(holders, a_loop_shows_only_in_the_paths_that_take_it)
{
	struct object *link = self->globals;

	global(self, "logo", 1);
	for (int i = 0; i < 10; i++) {
		link = graph_child(&self->g, link, "next", 0);
		graph_child(&self->g, link, "image", 1);
	}
	ASSERT_EQ(list(self, 0), 2);
	EXPECT_GROUP(0, "_G.**.image", 10, 10);
	EXPECT_GROUP(1, "_G.logo", 1, 1);
}

TEST_F(holders, search_trees_are_one_group_each)
{
	for (size_t count = 1000; count < 1050; count++) {
		self->globals->first = NULL;
		self->globals->last = NULL;
		graph_tree(&self->g, global(self, "index", 0), count, 1);
		ASSERT_EQ(list(self, 0), 1);
		EXPECT_GROUP(0, "_G.index.**", count, count);
	}
}

TEST_F(holders, a_tree_of_child_arrays_is_one_group)
{
	struct object *widgets[121] = { global(self, "window", 0) }, *children = NULL;

	for (int i = 1; i < 121; i++) {
		if (i % 3 == 1)
			children = graph_child(&self->g, widgets[i / 3], "children", 0);
		widgets[i] = graph_element(&self->g, children, i, 0);
		graph_child(&self->g, widgets[i], "surface", 1);
	}
	ASSERT_EQ(list(self, 0), 1);
	EXPECT_GROUP(0, "_G.window.**.surface", 120, 120);
}

TEST_F(holders, nested_containers_are_no_recursion)
{
	static const char * const names[] = { "rooms", "users", "photos" };
	struct object *at = self->globals;

	for (int i = 0; i < 3; i++)
		at = graph_element(&self->g, graph_child(&self->g, at, names[i], 0), 0, 0);
	graph_element(&self->g, at, 0, 1);
	ASSERT_EQ(list(self, 0), 1);
	EXPECT_GROUP(0, "_G.rooms[*].users[*].photos[*][*]", 1, 1);
}

TEST_F(holders, a_path_that_never_repeats_is_cut)
{
	struct object *at = self->globals;
	char names[1000][8];

	for (int i = 0; i < 1000; i++) {
		snprintf(names[i], sizeof(names[i]), "f%d", i + 1);
		at = graph_child(&self->g, at, names[i], i >= 500);
	}
	ASSERT_EQ(list(self, 0), 1);
	EXPECT_STREQ(strstr(self->list[0].path, ".f29"), ".f29.f30.**");
	EXPECT_EQ(self->list[0].objects, 500);
}

TEST_F(holders, an_object_counts_once_and_so_does_a_shared_buffer)
{
	struct object *views = global(self, "views", 0);
	struct object *both = global(self, "both", 10);
	struct extmem_type *other;
	static char stores[2];

	ASSERT_EQ(extmem_type(self->g.heap, "other", NULL, &other), 0);
	ASSERT_GE(extmem_set(&both->charges[1], other, 5), 0);
	for (int i = 0; i < 100; i++) {
		struct object *view = graph_element(&self->g, views, i, 0);

		ASSERT_GE(extmem_share(view->charges, i % 3 ? other : self->g.type, &stores[i % 2],
				       1000), 0);
	}
	ASSERT_EQ(list(self, 0), 2);
	EXPECT_GROUP(0, "_G.views[*]", 100, 2000);
	EXPECT_GROUP(1, "_G.both", 1, 15);
}

#define X16	"xxxxxxxxxxxxxxxx"
#define X63	X16 X16 X16 "xxxxxxxxxxxxxxx"

TEST_F(holders, odd_names_stay_one_line_of_text)
{
	static const struct {
		const char *name;
		size_t len;
		const char *path;
	} cases[] = {
		{ "$a_1", 0, "_G.$a_1" },
		{ "", 0, "_G[\"\"]" },
		{ "1a", 0, "_G[\"1a\"]" },
		{ "a.b <i>%s", 0, "_G[\"a.b <i>%s\"]" },
		{ "\"\\", 0, "_G[\"\\\"\\\\\"]" },
		{ "a\0\n\033\177", 5, "_G[\"a\\x00\\x0a\\x1b\\x7f\"]" },
		{ "größe € 😀", 0, "_G[\"größe € 😀\"]" },
		{ "\xc2\x9b\xe2\x80\xa8", 0, "_G[\"\\xc2\\x9b\\xe2\\x80\\xa8\"]" },
		{ "\xff\x80\xc0\xaf", 0, "_G[\"\\xff\\x80\\xc0\\xaf\"]" },
		{ "\xed\xa0\x80", 0, "_G[\"\\xed\\xa0\\x80\"]" },
		{ "\xf4\x90\x80\x80", 0, "_G[\"\\xf4\\x90\\x80\\x80\"]" },
		{ "€", 2, "_G[\"\\xe2\\x82\"]" },
		{ X63 "x", 0, "_G." X63 "x" },
		{ X63 "€ and more", 0, "_G[\"" X63 "€...\"]" },
	};
	struct extmem_edge *edge;

	global(self, "", 1);
	edge = &self->globals->first->edge;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		edge->name = cases[i].name;
		edge->name_len = cases[i].len;
		ASSERT_EQ(list(self, 0), 1);
		EXPECT_STREQ(self->list[0].path, cases[i].path);
	}

	self->g.roots.first->edge.name = "local \n";
	*edge = (struct extmem_edge){ edge->target, "cell \xff", .kind = EXTMEM_EDGE_INTERNAL };
	ASSERT_EQ(list(self, 0), 1);
	EXPECT_STREQ(self->list[0].path, "local \\x0a.<cell \\xff>");
}

TEST_HARNESS_MAIN
