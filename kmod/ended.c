// SPDX-License-Identifier: GPL-2.0-only
/* The last figures of ended heaps, to explain a kill afterwards. */
#include <linux/cgroup.h>
#include <linux/memcontrol.h>
#include <linux/pid_namespace.h>
#include <linux/slab.h>

#include "call.h"
#include "ended.h"
#include "heap.h"

#define RING_SIZE	32

/* Two rings, so that ordinary exits do not push out the OOM kills. */
static struct extmem_row *rows[2 * RING_SIZE];
static unsigned int added[2];

void extmem_ended_add(const struct extmem_heap *heap)
{
	struct mem_cgroup *memcg = extmem_group_above(&heap->process->node)->memcg;
	struct extmem_row *row;
	unsigned int slot;

	lockdep_assert_held(&extmem_lock);

	/* An OOM victim on its way out may be waiting for us, so we must not wait for memory. */
	row = kzalloc(sizeof(*row), GFP_NOWAIT | __GFP_NOWARN);
	if (!row)
		return;
	extmem_row_set_heap(row, heap, &init_pid_ns);
	row->figure[EXTMEM_A_ENDED_NS] = ktime_get_real_ns();
	if (!memcg)
		row->cgroup[0] = '/';
	else if (cgroup_path(memcg->css.cgroup, row->cgroup, EXTMEM_PATH_LEN) < 0)
		row->cgroup[0] = '\0';

	slot = row->oom_killed * RING_SIZE + added[row->oom_killed]++ % RING_SIZE;
	kfree(rows[slot]);
	rows[slot] = row;
}

struct search {
	struct extmem_row *row;
	unsigned long index, last;
};

static long copy_next(void *arg)
{
	struct search *search = arg;

	for (; search->index <= search->last && search->index < ARRAY_SIZE(rows); search->index++) {
		if (rows[search->index]) {
			*search->row = *rows[search->index];
			return true;
		}
	}
	return false;
}

bool extmem_ended_find(struct extmem_reader *reader, unsigned long *index, unsigned long last)
{
	struct search search = { &reader->row, *index, last };
	bool found = extmem_call(EXTMEM_LANE_READ, copy_next, &search);

	*index = search.index;
	return found;
}

void extmem_ended_exit(void)
{
	unsigned int slot;

	for (slot = 0; slot < ARRAY_SIZE(rows); slot++)
		kfree(rows[slot]);
}
