// SPDX-License-Identifier: GPL-2.0-only
#include <linux/memcontrol.h>
#include <linux/pid_namespace.h>

#include "ended.h"
#include "heap.h"
#include "page.h"
#include "table.h"

static const struct extmem_column heap_columns[] = {
	EXTMEM_COLUMN(id, ID),
	EXTMEM_COLUMN(pid, PID),
	EXTMEM_COLUMN(uid, UID),
	EXTMEM_COLUMN(comm, COMM),
	EXTMEM_COLUMN(name, NAME),
	EXTMEM_COLUMN(bytes, BYTES),
	EXTMEM_COLUMN(objects, OBJECTS),
	EXTMEM_COLUMN(uncounted_bytes, UNCOUNTED_BYTES),
	EXTMEM_COLUMN(rss, RSS),
	EXTMEM_COLUMN(floor, FLOOR),
	EXTMEM_COLUMN(headroom, HEADROOM),
	EXTMEM_COLUMN(ceiling, CEILING),
	EXTMEM_COLUMN(limit, LIMIT),
	EXTMEM_COLUMN(room, ROOM),
	EXTMEM_COLUMN(flags, FLAGS),
	EXTMEM_COLUMN(asked, ASKED),
	EXTMEM_COLUMN(served, SERVED),
	EXTMEM_COUNTERS(EXTMEM_COUNTER_COLUMN)
	EXTMEM_COLUMN(cgroup, CGROUP),
	{}
};

static const struct extmem_column process_columns[] = {
	EXTMEM_COLUMN(pid, PID),
	EXTMEM_COLUMN(uid, UID),
	EXTMEM_COLUMN(comm, COMM),
	EXTMEM_COLUMN(heaps, HEAPS),
	EXTMEM_COLUMN(bytes, BYTES),
	EXTMEM_COLUMN(objects, OBJECTS),
	EXTMEM_COLUMN(uncounted_bytes, UNCOUNTED_BYTES),
	EXTMEM_COLUMN(rss, RSS),
	EXTMEM_COLUMN(ceiling, CEILING),
	EXTMEM_COLUMN(limit, LIMIT),
	EXTMEM_COLUMN(room, ROOM),
	EXTMEM_COLUMN(flags, FLAGS),
	EXTMEM_COUNTERS(EXTMEM_COUNTER_COLUMN)
	EXTMEM_COLUMN(cgroup, CGROUP),
	{}
};

static const struct extmem_column domain_columns[] = {
	EXTMEM_COLUMN(id, ID),
	EXTMEM_COLUMN(limit, LIMIT),
	EXTMEM_COLUMN(usage, USAGE),
	EXTMEM_COLUMN(cache, CACHE),
	EXTMEM_COLUMN(room, ROOM),
	EXTMEM_COLUMN(granted, GRANTED),
	EXTMEM_COLUMN(heaps, HEAPS),
	EXTMEM_COLUMN(bytes, BYTES),
	EXTMEM_COLUMN(cgroup, CGROUP),
	{}
};

static struct extmem_group *fill_heap(struct extmem_reader *reader, void *entry)
{
	struct extmem_heap *heap = entry;

	if (!extmem_heap_alive(heap) || !extmem_reader_sees(reader, heap->process))
		return NULL;
	extmem_row_set_heap(&reader->row, heap, reader->pid_ns);
	return extmem_group_above(&heap->process->node);
}

static struct extmem_group *fill_process(struct extmem_reader *reader, void *entry)
{
	struct extmem_process *process = entry;
	struct extmem_heap *heap;

	if (!extmem_reader_sees(reader, process))
		return NULL;
	extmem_row_set_process(&reader->row, process, reader->pid_ns);
	extmem_process_for_each_heap(heap, process)
		if (extmem_heap_alive(heap))
			extmem_row_add_heap(&reader->row, heap);
	return reader->row.figure[EXTMEM_A_HEAPS] ? extmem_group_above(&process->node) : NULL;
}

static void add_visible_heaps(struct extmem_reader *reader, struct extmem_group *domain)
{
	u64 *figure = reader->row.figure;
	struct extmem_node *node;

	for (node = &domain->node; node; node = extmem_node_next(node, &domain->node)) {
		struct extmem_heap *heap = extmem_heap_of(node);

		if (!heap || !extmem_heap_alive(heap) || !extmem_reader_sees(reader, heap->process))
			continue;
		figure[EXTMEM_A_HEAPS]++;
		extmem_figure_add(figure, EXTMEM_A_BYTES, extmem_page_total(heap->page));
		extmem_figure_add(figure, EXTMEM_A_GRANTED, heap->node.grant);
	}
}

/* Everyone sees the host, and another domain only along with one of its heaps. */
static struct extmem_group *fill_domain(struct extmem_reader *reader, void *entry)
{
	struct extmem_group *domain = entry;
	struct extmem_row *row = &reader->row;
	struct extmem_room room = domain->room;

	extmem_row_clear(row);
	row->host = domain == &extmem_host;
	if (row->host && xa_empty(&extmem_heaps))
		extmem_room_of_host(&room);
	if (!room.limit)
		return NULL;
	add_visible_heaps(reader, domain);
	row->figure[EXTMEM_A_ID] = domain->id;
	row->figure[EXTMEM_A_LIMIT] = room.limit;
	row->figure[EXTMEM_A_USAGE] = room.usage;
	row->figure[EXTMEM_A_CACHE] = room.cache;
	row->figure[EXTMEM_A_ROOM] = room.room;
	return row->host || row->figure[EXTMEM_A_HEAPS] ? domain : NULL;
}

/* @fill returns the group whose cgroup the row belongs to, or NULL to pass the entry over. */
static bool find_row(struct extmem_reader *reader, struct xarray *entries,
		     struct extmem_group *(*fill)(struct extmem_reader *reader, void *entry),
		     unsigned long *index, unsigned long last)
{
	struct extmem_group *group = NULL;
	struct mem_cgroup *memcg = NULL;
	void *entry;

	/* The lock is taken for each entry, so that the sampler waits for one row at most. */
	for (;; ++*index) {
		mutex_lock(&extmem_lock);
		entry = xa_find(entries, index, last, XA_PRESENT);
		if (entry)
			group = fill(reader, entry);
		if (group && group->memcg) {
			memcg = group->memcg;
			css_get(&memcg->css);
		}
		mutex_unlock(&extmem_lock);
		if (!entry || group || *index == last)
			break;
		cond_resched();
	}

	if (memcg)
		extmem_reader_name_cgroup(reader, memcg);
	else if (group && !reader->row.host && !reader->pid_ns->level)
		strscpy(reader->row.cgroup, "/", EXTMEM_PATH_LEN);
	mem_cgroup_put(memcg);
	return group;
}

static bool find_heap(struct extmem_reader *reader, unsigned long *index, unsigned long last)
{
	return find_row(reader, &extmem_heaps, fill_heap, index, last);
}

static bool find_process(struct extmem_reader *reader, unsigned long *index, unsigned long last)
{
	return find_row(reader, &extmem_processes, fill_process, index, last);
}

static bool find_domain(struct extmem_reader *reader, unsigned long *index, unsigned long last)
{
	return find_row(reader, &extmem_groups, fill_domain, index, last);
}

const struct extmem_table extmem_heap_table = { find_heap, heap_columns, true };
const struct extmem_table extmem_process_table = { find_process, process_columns, false };
const struct extmem_table extmem_domain_table = { find_domain, domain_columns, false };
const struct extmem_table extmem_ended_table = { extmem_ended_find, heap_columns, true };
