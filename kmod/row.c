// SPDX-License-Identifier: GPL-2.0-only
/* Copies figures out of pages and processes. */
#include <linux/cred.h>
#include <linux/oom.h>
#include <linux/pid.h>

#include "counters.h"
#include "heap.h"
#include "page.h"
#include "row.h"

#define KNOWN_FLAGS	(EXTMEM_HEAP_F_STALLED | EXTMEM_HEAP_F_OBSERVE | \
			 EXTMEM_HEAP_F_AWAITS_TURN | EXTMEM_HEAP_F_LIMITED | EXTMEM_HEAP_F_DECLINED)

enum fold { NO_COUNTER, FOLD_SUM, FOLD_MAX };

#define COUNTER(member, attr, fold, ...) \
	[EXTMEM_A_##attr] = { offsetof(struct extmem_page_stats, member), FOLD_##fold },

/* By attribute. Only those named here are read from a page's statistics. */
static const struct {
	u16 offset;
	u8 fold;
} counters[__EXTMEM_A_MAX] = { EXTMEM_COUNTERS(COUNTER) };

void extmem_row_clear(struct extmem_row *row)
{
	memset(row, 0, offsetof(struct extmem_row, types));
	row->cgroup[0] = '\0';
}

/* Sums stop at S64_MAX, so that one false page cannot wrap a total round to a small one. */
void extmem_figure_add(u64 *figure, int attr, u64 value)
{
	value = min_t(u64, value, S64_MAX);
	if (counters[attr].fold == FOLD_MAX)
		figure[attr] = max(figure[attr], value);
	else
		figure[attr] = min_t(u64, figure[attr] + value, S64_MAX);
}

void extmem_row_set_process(struct extmem_row *row, const struct extmem_process *process,
			    struct pid_namespace *ns)
{
	const struct extmem_group *domain = extmem_process_domain(process);
	bool alive = extmem_process_alive(process);
	struct task_struct *task;

	extmem_row_clear(row);
	row->figure[EXTMEM_A_PID] = pid_nr_ns(process->pid, ns);
	row->figure[EXTMEM_A_RSS] = alive ? extmem_process_rss(process) : process->rss;
	row->anon = alive ? extmem_process_anon(process) : process->anon;
	row->charged = process->charged;
	row->figure[EXTMEM_A_LIMIT] = domain->room.limit;
	row->figure[EXTMEM_A_ROOM] = domain->room.room;
	row->uid = INVALID_UID;

	rcu_read_lock();
	task = pid_task(process->pid, PIDTYPE_TGID);
	if (task) {
		row->uid = task_uid(task);
		row->oom_killed = tsk_is_oom_victim(task);
		get_task_comm(row->comm, task);
	}
	rcu_read_unlock();
}

/* Each figure is read once, so that the sums agree with the types that are shown. */
static void copy_types(struct extmem_row *row, const struct extmem_page *page,
		       struct extmem_sums *sums)
{
	struct extmem_figures figures[EXTMEM_PAGE_TYPES];
	unsigned int i;

	row->nr_types = extmem_page_figures(page, figures);
	for (i = 0; i < row->nr_types; i++) {
		const struct extmem_page_type *shared = &page->types[i];
		struct extmem_row_type *type = &row->types[i];

		extmem_page_name(type->name, shared->name);
		type->flags = READ_ONCE(shared->flags) & EXTMEM_TYPE_F_UNCOUNTED;
		type->bytes = figures[i].bytes;
		type->objects = figures[i].objects;
		extmem_sums_add(sums, type->flags, figures[i]);
	}
}

static void add_counters(u64 *figure, const struct extmem_page_stats *stats, u64 bytes)
{
	int attr;

	for (attr = 0; attr <= EXTMEM_A_MAX; attr++) {
		const __u64 *field = (const void *)stats + counters[attr].offset;
		u64 value;

		if (counters[attr].fold == NO_COUNTER)
			continue;
		value = READ_ONCE(*field);
		if (attr == EXTMEM_A_PEAK_BYTES)
			value = max(value, bytes);
		extmem_figure_add(figure, attr, value);
	}
}

void extmem_row_add_heap(struct extmem_row *row, const struct extmem_heap *heap)
{
	const struct extmem_page *page = heap->page;
	struct extmem_sums sums = {};
	u64 *figure = row->figure;

	copy_types(row, page, &sums);
	figure[EXTMEM_A_HEAPS]++;
	figure[EXTMEM_A_FLAGS] |= READ_ONCE(page->flags) & KNOWN_FLAGS;
	if (heap->request.stalled)
		figure[EXTMEM_A_FLAGS] |= EXTMEM_HEAP_F_STALLED;
	extmem_figure_add(figure, EXTMEM_A_BYTES, sums.bytes);
	extmem_figure_add(figure, EXTMEM_A_OBJECTS, sums.objects);
	extmem_figure_add(figure, EXTMEM_A_UNCOUNTED_BYTES, sums.uncounted_bytes);
	extmem_figure_add(figure, EXTMEM_A_CEILING, heap->ceiling);
	add_counters(figure, &page->stats, sums.bytes);

	/* Heaps of the process that the row leaves out count as they were last sampled. */
	row->charged = extmem_policy_minus(row->charged, heap->report.total);
	figure[EXTMEM_A_UNREPORTED_BYTES] =
		extmem_policy_minus(row->anon, row->charged + figure[EXTMEM_A_BYTES]);
}

void extmem_row_set_heap(struct extmem_row *row, const struct extmem_heap *heap,
			 struct pid_namespace *ns)
{
	u64 floor = READ_ONCE(heap->page->floor);

	extmem_row_set_process(row, heap->process, ns);
	extmem_row_add_heap(row, heap);
	extmem_page_name(row->name, heap->page->name);
	extmem_figure_add(row->figure, EXTMEM_A_HEADROOM, READ_ONCE(heap->page->headroom));
	row->figure[EXTMEM_A_FLOOR] = min(floor, row->figure[EXTMEM_A_BYTES]);
	row->figure[EXTMEM_A_ID] = heap->id;
	row->figure[EXTMEM_A_ASKED] = extmem_heap_asked(heap);
	row->figure[EXTMEM_A_SERVED] = READ_ONCE(heap->page->served);
}
