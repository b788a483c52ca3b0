// SPDX-License-Identifier: GPL-2.0-only
/* The sharing arithmetic, on seeded random trees. */
#include <kselftest_harness.h>

#include "../../kmod/share.h"
#include "../helpers.h"

#define MAX_NODES	200

static struct extmem_node nodes[MAX_NODES];
static struct extmem_report reports[MAX_NODES];
static int nr_nodes;
static uint64_t seed;

static struct extmem_node *add_node(struct extmem_node *parent, u64 room)
{
	struct extmem_node *node = &nodes[nr_nodes++];

	extmem_node_init(node);
	node->room = room;
	if (parent)
		extmem_node_link(node, parent);
	return node;
}

static struct extmem_node *add_heap(struct extmem_node *parent, u64 growth, u64 headroom)
{
	struct extmem_node *heap = add_node(parent, EXTMEM_UNLIMITED);

	extmem_share_claim(heap, &(struct extmem_report){ growth, 0, headroom, 0, 0 }, GiB, false);
	return heap;
}

/* Of every magnitude, with the extremes. */
static u64 any_size(void)
{
	int bits = random_below(&seed, 64);

	return bits > 60 ? EXTMEM_UNLIMITED : random_below(&seed, 1ULL << bits);
}

static void random_tree(void)
{
	nr_nodes = 0;
	add_node(NULL, random_below(&seed, 64 * GiB) >> random_below(&seed, 20));
	for (int more = 1 + random_below(&seed, MAX_NODES - 1); more; more--)
		add_node(&nodes[random_below(&seed, nr_nodes)],
			 random_below(&seed, 4) ? EXTMEM_UNLIMITED : random_below(&seed, GiB));
	for (int i = 0; i < nr_nodes; i++) {
		reports[i] = (struct extmem_report){ any_size(), any_size(), any_size(),
						     any_size(), 0 };
		if (list_empty(&nodes[i].children))
			extmem_share_claim(&nodes[i], &reports[i], any_size(),
					    !random_below(&seed, 4));
		else if (!random_below(&seed, 4))
			nodes[i].max_want = extmem_share_max_want(any_size());
	}
}

TEST(the_room_granted_never_exceeds_the_room_measured)
{
	for (uint64_t round = 0; round < 3000; round++) {
		u64 granted[MAX_NODES] = { 0 }, promised[MAX_NODES] = { 0 },
		    heaps[MAX_NODES] = { 0 };

		seed = round;
		random_tree();
		extmem_share_out(nodes);
		for (int i = 0; i < nr_nodes; i++) {
			u64 ceiling = extmem_share_ceiling(&reports[i], nodes[i].grant, 0);

			if (!list_empty(&nodes[i].children))
				continue;
			ASSERT_GE(ceiling, reports[i].total);
			ASSERT_NE(0, ceiling);
			for (struct extmem_node *up = &nodes[i]; up; up = up->parent) {
				granted[up - nodes] += nodes[i].grant;
				promised[up - nodes] += ceiling - reports[i].total;
				heaps[up - nodes]++;
			}
		}
		for (int i = 0; i < nr_nodes; i++) {
			ASSERT_LE(granted[i], nodes[i].room)
				TH_LOG("seed %d", (int)round);
			ASSERT_LE(promised[i], nodes[i].room + heaps[i] * EXTMEM_MIN_GRANT);
		}
	}
}

TEST(wants_that_fit_are_all_met)
{
	for (seed = 0; seed < 500; seed++) {
		uint64_t state = seed, wanted = 0, wants[20];
		struct extmem_node *root, *group;

		nr_nodes = 0;
		root = add_node(NULL, 0);
		group = add_node(root, EXTMEM_UNLIMITED);
		for (int i = 0; i < 20; i++) {
			wants[i] = add_heap(i % 3 ? group : root, random_below(&state, 64 * MiB),
					    random_below(&state, 128 * MiB))->want;
			wanted += wants[i];
		}
		root->room = wanted;
		extmem_share_out(root);
		for (int i = 0; i < 20; i++)
			ASSERT_EQ(wants[i], nodes[2 + i].grant);
	}
}

#define EXPECT_ABOUT(mib, bytes)	EXPECT_LE(llabs((int64_t)((bytes) - (mib) * MiB)), 100000)

TEST(short_room_levels_the_growth)
{
	struct extmem_node *root = add_node(NULL, 50 * MiB);
	struct extmem_node *fresh = add_heap(root, 0, GiB), *some = add_heap(root, 20 * MiB, GiB);
	struct extmem_node *fat = add_heap(root, 100 * MiB, GiB),
			   *modest = add_heap(root, 0, 3 * MiB);

	extmem_share_out(root);
	EXPECT_ABOUT(33, fresh->grant);
	EXPECT_ABOUT(13, some->grant);
	EXPECT_ABOUT(0, fat->grant);
	EXPECT_ABOUT(4, modest->grant);
}

TEST(many_heaps_win_a_user_no_more_than_one)
{
	struct extmem_node *root = add_node(NULL, 100 * MiB);
	struct extmem_node *one = add_node(root, EXTMEM_UNLIMITED);
	struct extmem_node *many = add_node(root, EXTMEM_UNLIMITED);

	add_heap(one, 0, GiB);
	for (int i = 0; i < 100; i++)
		add_heap(many, 0, GiB);
	extmem_share_out(root);
	EXPECT_ABOUT(50, one->grant);
}

TEST(a_margin_comes_off_the_room_but_is_at_most_an_equal_part)
{
	struct extmem_node *root = add_node(NULL, 200 * MiB);
	struct extmem_node *honest = add_node(root, EXTMEM_UNLIMITED);
	struct extmem_node *greedy = add_node(root, EXTMEM_UNLIMITED);

	root->limit = 256 * MiB;
	add_heap(honest, 0, GiB)->margin = 8 * MiB;
	for (int i = 0; i < 100; i++)
		add_heap(greedy, 0, GiB)->margin = EXTMEM_UNLIMITED;
	extmem_share_margins(root);
	extmem_share_out(root);
	EXPECT_ABOUT(8 + 128, root->margin);
	EXPECT_ABOUT(200 - 8 - 128, root->grant);
}

TEST(a_domain_that_is_shared_out_alone_keeps_within_the_room_above_it)
{
	struct extmem_node *root = add_node(NULL, 100 * MiB);
	struct extmem_node *one = add_node(root, 90 * MiB), *other = add_node(root, 90 * MiB);

	add_heap(one, 0, GiB);
	add_heap(other, 0, GiB);
	extmem_share_out(root);
	for (int i = 0; i < 10; i++)
		extmem_share_out(one);
	EXPECT_ABOUT(50, one->grant);
	EXPECT_EQ(one->grant + other->grant, root->grant);
}

TEST(claims_and_promises_are_clamped_to_what_is_resident)
{
	const struct extmem_report lie = { 1ULL << 40, 0, 0, 1ULL << 41, 0 };
	struct extmem_node *heap = add_node(NULL, EXTMEM_UNLIMITED);

	extmem_share_claim(heap, &lie, 5 * MiB, false);
	EXPECT_EQ(5 * MiB, heap->growth);
	EXPECT_EQ(5 * MiB, extmem_share_promise(&lie, 5 * MiB, true));
}

TEST(the_reserve_grows_with_the_limit)
{
	EXPECT_EQ(24 * MiB, extmem_policy_room(32 * MiB, 0, 16 * MiB));
	EXPECT_EQ(140 * MiB, extmem_policy_room(256 * MiB, 100 * MiB, 16 * MiB));
	EXPECT_EQ(0, extmem_policy_room(256 * MiB, 250 * MiB, 16 * MiB));
	EXPECT_EQ(8 * GiB - 256 * MiB, extmem_policy_room(8 * GiB, 0, 16 * MiB));
	EXPECT_EQ(255 * GiB, extmem_policy_room(256 * GiB, 0, 16 * MiB));
}

TEST_HARNESS_MAIN
