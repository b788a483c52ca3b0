// SPDX-License-Identifier: GPL-2.0-only
#include <linux/minmax.h>

#include "share.h"

/* Shares are fair to within this. */
#define RESOLUTION	SZ_16K

static u64 capped_sum(u64 a, u64 b)
{
	return min_t(u64, a + b, EXTMEM_UNLIMITED);
}

void extmem_node_init(struct extmem_node *node)
{
	*node = (struct extmem_node){
		.room = EXTMEM_UNLIMITED,
		.max_want = EXTMEM_UNLIMITED,
		.part = EXTMEM_UNLIMITED,
		.promise_part = EXTMEM_UNLIMITED,
	};
	INIT_LIST_HEAD(&node->sibling);
	INIT_LIST_HEAD(&node->children);
}

void extmem_node_link(struct extmem_node *node, struct extmem_node *parent)
{
	node->parent = parent;
	list_move_tail(&node->sibling, &parent->children);
}

/* The next node that is not below @node. */
struct extmem_node *extmem_node_after(struct extmem_node *node, const struct extmem_node *root)
{
	for (; node != root; node = node->parent)
		if (!list_is_last(&node->sibling, &node->parent->children))
			return list_next_entry(node, sibling);
	return NULL;
}

/* Cgroups nest without limit, so neither walk recurses. This one visits parents first. */
struct extmem_node *extmem_node_next(struct extmem_node *node, const struct extmem_node *root)
{
	if (!list_empty(&node->children))
		return list_first_entry(&node->children, struct extmem_node, sibling);
	return extmem_node_after(node, root);
}

static struct extmem_node *first_leaf(struct extmem_node *node)
{
	while (!list_empty(&node->children))
		node = list_first_entry(&node->children, struct extmem_node, sibling);
	return node;
}

static struct extmem_node *next_upwards(struct extmem_node *node, const struct extmem_node *root)
{
	if (node == root)
		return NULL;
	if (list_is_last(&node->sibling, &node->parent->children))
		return node->parent;
	return first_leaf(list_next_entry(node, sibling));
}

/* Asking is free, so a process that uses nothing must not hold room that others need. */
u64 extmem_share_max_want(u64 rss)
{
	return max_t(u64, rss, SZ_16M);
}

void extmem_share_claim(struct extmem_node *leaf, const struct extmem_report *report, u64 rss,
			bool idle)
{
	u64 growth = extmem_policy_minus(report->total, report->floor);

	leaf->growth = min(growth, rss);
	leaf->want = EXTMEM_MIN_GRANT;
	if (!idle)
		leaf->want += extmem_policy_minus(report->headroom, growth);
}

static u64 count_children(struct extmem_node *node)
{
	struct extmem_node *child;
	u64 count = 0;

	list_for_each_entry(child, &node->children, sibling)
		count++;
	return count;
}

/*
 * Anybody can ask for a margin, so each child gets at most an equal part of the limit. A
 * promise needs no resident memory at all, so each tenant's is at most a part of the room.
 */
static void set_parts(struct extmem_node *node)
{
	u64 count = count_children(node);

	node->part = (node->limit ?: node->parent->part) / count;
	if (!node->has_tenants)
		return;
	node->promise_part = (node->limit ? node->room : node->parent->promise_part) / count;
}

static void sum_margins(struct extmem_node *node)
{
	struct extmem_node *child;

	node->margin = 0;
	node->promised = 0;
	list_for_each_entry(child, &node->children, sibling) {
		u64 promised = min(child->promised, node->promise_part);
		u64 margin = extmem_policy_minus(child->margin, child->promised - promised);

		node->margin = capped_sum(node->margin, min(margin, node->part));
		node->promised = capped_sum(node->promised, promised);
	}
	/* Many heaps in one process have no larger steps than the process has memory. */
	node->margin = min(node->margin, node->max_want + node->promised);
}

/* What @node is promised was @old. A limit further up cannot wait for its own next sample. */
static void carry_promise(struct extmem_node *node, u64 old)
{
	struct extmem_node *parent;

	for (; (parent = node->parent); node = parent) {
		u64 others = extmem_policy_minus(parent->promised, min(old, parent->promise_part));

		old = parent->promised;
		parent->promised = capped_sum(others, min(node->promised, parent->promise_part));
	}
}

void extmem_share_margins(struct extmem_node *root)
{
	u64 old = root->promised;
	struct extmem_node *node;

	for (node = root; node; node = extmem_node_next(node, root))
		if (!list_empty(&node->children))
			set_parts(node);
	for (node = first_leaf(root); node; node = next_upwards(node, root))
		if (!list_empty(&node->children))
			sum_margins(node);
	carry_promise(root, old);
}

void extmem_share_set_promise(struct extmem_node *leaf, u64 bytes)
{
	u64 old = leaf->promised;

	leaf->promised = bytes;
	if (bytes != old)
		carry_promise(leaf, old);
}

/* Whether each limit above @leaf has @bytes of room beyond what is promised. */
bool extmem_share_can_promise(const struct extmem_node *leaf, u64 bytes)
{
	while ((leaf = leaf->parent))
		if (bytes > extmem_policy_minus(leaf->room, leaf->promised))
			return false;
	return true;
}

static void sum_children(struct extmem_node *node)
{
	struct extmem_node *child;

	node->growth = 0;
	node->want = 0;
	list_for_each_entry(child, &node->children, sibling) {
		node->growth = capped_sum(node->growth, child->growth);
		node->want = capped_sum(node->want, child->want);
	}
}

/* Gives each child what lifts its growth to @level, and returns the sum. */
static u64 fill_to(struct extmem_node *node, u64 level)
{
	struct extmem_node *child;
	u64 sum = 0;

	list_for_each_entry(child, &node->children, sibling) {
		child->poured = min(extmem_policy_minus(level, child->growth), child->want);
		sum = capped_sum(sum, child->poured);
	}
	return sum;
}

/* Max-min fairness: the highest level that what was poured into @node can pay for. */
static void fill_children(struct extmem_node *node)
{
	u64 low = 0, high = node->growth + node->poured;

	if (fill_to(node, high) <= node->poured)
		return;
	while (high - low > RESOLUTION) {
		u64 level = low + (high - low) / 2;

		if (fill_to(node, level) <= node->poured)
			low = level;
		else
			high = level;
	}
	fill_to(node, low);
}

static void pour(struct extmem_node *root)
{
	struct extmem_node *node;

	root->poured = root->want;
	for (node = root; node; node = extmem_node_next(node, root)) {
		node->grant += node->poured;
		fill_children(node);
	}
}

static u64 room_to_share(const struct extmem_node *node)
{
	return extmem_policy_minus(node->room, node->margin);
}

/* A part of the room that nobody has been granted, from @node up. */
static u64 spare_room(const struct extmem_node *node)
{
	u64 spare = EXTMEM_UNLIMITED;

	for (; node; node = node->parent)
		spare = min(spare, extmem_policy_minus(room_to_share(node), node->grant) / 4);
	return spare;
}

static void regrant_above(struct extmem_node *node, u64 old, u64 new)
{
	while ((node = node->parent))
		node->grant = extmem_policy_minus(node->grant, old) + new;
}

/*
 * First the wants, as far as they fit. Then half of what is left, evenly, so that
 * with plenty of room a ceiling lies well beyond the heap's own headroom. The
 * other half is for heaps that register before the next sample.
 *
 * No node's children are granted more than it is, and no node more than its room.
 * The root's room must be less than EXTMEM_UNLIMITED. If it has a parent, it keeps
 * to what it had from there, and a part of what is spare.
 */
void extmem_share_out(struct extmem_node *root)
{
	u64 old = root->grant, allowed = old + spare_room(root->parent);
	struct extmem_node *node;

	for (node = first_leaf(root); node; node = next_upwards(node, root)) {
		if (!list_empty(&node->children))
			sum_children(node);
		node->want = min(node->want, min(room_to_share(node), node->max_want));
		node->grant = 0;
	}
	root->want = min(root->want, allowed);
	pour(root);

	for (node = first_leaf(root); node; node = next_upwards(node, root)) {
		sum_children(node);
		if (list_empty(&node->children))
			node->want = EXTMEM_UNLIMITED;
		node->want = min(node->want, (room_to_share(node) - node->grant) / 2);
	}
	root->want = min(root->want, allowed - root->grant);
	pour(root);
	regrant_above(root, old, root->grant);
}

void extmem_share_admit(struct extmem_node *leaf)
{
	leaf->grant = spare_room(leaf);
	regrant_above(leaf, 0, leaf->grant);
}

void extmem_share_withdraw(struct extmem_node *leaf)
{
	regrant_above(leaf, leaf->grant, 0);
	extmem_share_set_promise(leaf, 0);
}

/* Even with no room a heap can grow a little between collections, or it would do nothing else. */
u64 extmem_share_ceiling(const struct extmem_report *report, u64 grant, u64 soft_room)
{
	u64 least = max(EXTMEM_MIN_GRANT, 2 * soft_room);

	return max(report->total + grant, min(report->floor, report->total) + least);
}

/* What a heap has freed may stay resident until it is trimmed. */
u64 extmem_share_held(const struct extmem_report *report)
{
	return max(report->total, report->high_water);
}

/* What a request could bring back. What an idle heap last found alive may have died since. */
u64 extmem_share_promise(const struct extmem_report *report, u64 rss, bool idle)
{
	u64 held = extmem_share_held(report);

	return min(idle ? held : extmem_policy_minus(held, report->floor), rss);
}
