// SPDX-License-Identifier: GPL-2.0-only
#include <linux/ktime.h>
#include <linux/memcontrol.h>
#include <linux/pid_namespace.h>

#include "call.h"
#include "ended.h"
#include "heap.h"
#include "page.h"
#include "table.h"

/* How long a search may pass over entries before it lets go of the lock. */
#define SEARCH_NS	(200 * NSEC_PER_USEC)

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
	EXTMEM_COLUMN(unreported_bytes, UNREPORTED_BYTES),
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
	EXTMEM_COLUMN(unreported_bytes, UNREPORTED_BYTES),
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
	EXTMEM_COLUMN(ballast, BALLAST),
	EXTMEM_COLUMN(episodes, EPISODES),
	EXTMEM_COLUMN(held_ns, HELD_NS),
	EXTMEM_COLUMN(kills_averted, KILLS_AVERTED),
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
	struct extmem_heap *heap;

	for (heap = extmem_heap_first(domain); heap; heap = extmem_heap_next(heap, domain)) {
		if (!extmem_heap_alive(heap) || !extmem_reader_sees(reader, heap->process))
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
	if (domain->net) {
		row->figure[EXTMEM_A_BALLAST] = extmem_group_ballast(domain);
		row->figure[EXTMEM_A_EPISODES] = domain->net->stats.episodes;
		row->figure[EXTMEM_A_HELD_NS] = domain->net->stats.held_ns;
		row->figure[EXTMEM_A_KILLS_AVERTED] = domain->net->stats.kills_averted;
	}
	return row->host || row->figure[EXTMEM_A_HEAPS] ? domain : NULL;
}

struct search {
	struct extmem_reader *reader;
	struct xarray *entries;
	/* Returns the group whose cgroup the row belongs to, or NULL to pass the entry over. */
	struct extmem_group *(*fill)(struct extmem_reader *reader, void *entry);
	unsigned long index, last;
	struct mem_cgroup *memcg;	/* of the row that was found, with a reference */
};

/* Returns 0 with a row, -ENOENT at the end, or -EAGAIN to let others have the lock. */
static long search_some(void *arg)
{
	struct search *search = arg;
	u64 stop_at = ktime_get_ns() + SEARCH_NS;
	struct extmem_group *group;
	void *entry;

	do {
		entry = xa_find(search->entries, &search->index, search->last, XA_PRESENT);
		group = entry ? search->fill(search->reader, entry) : NULL;
		if (group) {
			search->memcg = group->memcg;
			if (group->memcg)
				css_get(&group->memcg->css);
			return 0;
		}
		if (!entry || search->index == search->last)
			return -ENOENT;
		search->index++;
	} while (ktime_get_ns() < stop_at);
	return -EAGAIN;
}

static bool find_row(struct extmem_reader *reader, struct xarray *entries,
		     struct extmem_group *(*fill)(struct extmem_reader *reader, void *entry),
		     unsigned long *index, unsigned long last)
{
	struct search search = { reader, entries, fill, *index, last };
	long err;

	do {
		err = extmem_call(EXTMEM_LANE_READ, search_some, &search);
	} while (err == -EAGAIN);
	*index = search.index;

	if (search.memcg)
		extmem_reader_name_cgroup(reader, search.memcg);
	else if (!err && !reader->row.host && !reader->pid_ns->level)
		strscpy(reader->row.cgroup, "/", EXTMEM_PATH_LEN);
	mem_cgroup_put(search.memcg);
	return !err;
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
