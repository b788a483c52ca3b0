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
	*node = (struct extmem_node){ .room = EXTMEM_UNLIMITED, .max_want = EXTMEM_UNLIMITED };
	INIT_LIST_HEAD(&node->sibling);
	INIT_LIST_HEAD(&node->children);
}

void extmem_node_link(struct extmem_node *node, struct extmem_node *parent)
{
	node->parent = parent;
	list_move_tail(&node->sibling, &parent->children);
}

/* Cgroups nest without limit, so neither walk recurses. This one visits parents first. */
struct extmem_node *extmem_node_next(struct extmem_node *node, const struct extmem_node *root)
{
	if (!list_empty(&node->children))
		return list_first_entry(&node->children, struct extmem_node, sibling);
	for (; node != root; node = node->parent)
		if (!list_is_last(&node->sibling, &node->parent->children))
			return list_next_entry(node, sibling);
	return NULL;
}

static struct extmem_node *first_leaf(struct extmem_node *node)
{
	while (!list_empty(&node->children))
		node = list_first_entry(&node->children, struct extmem_node, sibling);
	return node;
}

static struct extmem_node *next_upwards(struct extmem_node *node)
{
	if (!node->parent || list_is_last(&node->sibling, &node->parent->children))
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

/*
 * First the wants, as far as they fit. Then half of what is left, evenly, so that
 * with plenty of room a ceiling lies well beyond the heap's own headroom. The
 * other half is for heaps that register before the next sample.
 *
 * No node's children are granted more than it is, and no node more than its room.
 * The root's room must be less than EXTMEM_UNLIMITED.
 */
void extmem_share_out(struct extmem_node *root)
{
	struct extmem_node *node;

	for (node = first_leaf(root); node; node = next_upwards(node)) {
		if (!list_empty(&node->children))
			sum_children(node);
		node->want = min(node->want, min(node->room, node->max_want));
		node->grant = 0;
	}
	pour(root);

	for (node = first_leaf(root); node; node = next_upwards(node)) {
		sum_children(node);
		if (list_empty(&node->children))
			node->want = EXTMEM_UNLIMITED;
		node->want = min(node->want, (node->room - node->grant) / 2);
	}
	pour(root);
}

/* Grants a new leaf a part of the room that nobody has been granted. */
void extmem_share_admit(struct extmem_node *leaf)
{
	u64 grant = EXTMEM_UNLIMITED;
	struct extmem_node *node;

	for (node = leaf; node; node = node->parent)
		grant = min(grant, extmem_policy_minus(node->room, node->grant) / 4);
	for (node = leaf; node; node = node->parent)
		node->grant += grant;
}

void extmem_share_withdraw(struct extmem_node *leaf)
{
	struct extmem_node *node;

	for (node = leaf->parent; node; node = node->parent)
		node->grant = extmem_policy_minus(node->grant, leaf->grant);
}

/* Even with no room a heap can grow a little between collections, or it would do nothing else. */
u64 extmem_share_ceiling(const struct extmem_report *report, u64 grant)
{
	return max(report->total + grant, min(report->floor, report->total) + EXTMEM_MIN_GRANT);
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
