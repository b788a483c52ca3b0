// SPDX-License-Identifier: GPL-2.0-only
/* /proc/extmem */
#include <linux/cred.h>
#include <linux/proc_fs.h>
#include <linux/seq_file.h>
#include <linux/string_helpers.h>

#include "proc.h"
#include "sampler.h"
#include "table.h"

struct proc_file {
	const char *name;
	const struct extmem_table *table;
	const struct seq_operations ops;
};

static const char *const column_names[__EXTMEM_A_MAX] = {
	[EXTMEM_A_ID]			= "id",
	[EXTMEM_A_PID]			= "pid",
	[EXTMEM_A_UID]			= "uid",
	[EXTMEM_A_COMM]			= "comm",
	[EXTMEM_A_NAME]			= "name",
	[EXTMEM_A_CGROUP]		= "cgroup",
	[EXTMEM_A_FLAGS]		= "flags",
	[EXTMEM_A_HEAPS]		= "heaps",
	[EXTMEM_A_ASKED]		= "asked",
	[EXTMEM_A_SERVED]		= "served",
	[EXTMEM_A_BYTES]		= "bytes",
	[EXTMEM_A_OBJECTS]		= "objects",
	[EXTMEM_A_UNCOUNTED_BYTES]	= "uncounted_bytes",
	[EXTMEM_A_RSS]			= "rss",
	[EXTMEM_A_FLOOR]		= "floor",
	[EXTMEM_A_HEADROOM]		= "headroom",
	[EXTMEM_A_CEILING]		= "ceiling",
	[EXTMEM_A_LIMIT]		= "limit",
	[EXTMEM_A_ROOM]			= "room",
	[EXTMEM_A_USAGE]		= "usage",
	[EXTMEM_A_CACHE]		= "cache",
	[EXTMEM_A_GRANTED]		= "granted",
	[EXTMEM_A_PEAK_BYTES]		= "peak_bytes",
	[EXTMEM_A_REQUESTS]		= "requests",
	[EXTMEM_A_COLLECTIONS]		= "collections",
	[EXTMEM_A_FULL_COLLECTIONS]	= "full_collections",
	[EXTMEM_A_FUTILE_COLLECTIONS]	= "futile_collections",
	[EXTMEM_A_FREED_BYTES]		= "freed_bytes",
	[EXTMEM_A_COLLECT_NS]		= "collect_ns",
	[EXTMEM_A_MAX_PAUSE_NS]		= "max_pause_ns",
	[EXTMEM_A_SLICES]		= "slices",
	[EXTMEM_A_TRIMS]		= "trims",
	[EXTMEM_A_ERRORS]		= "errors",
	[EXTMEM_A_VIOLATIONS]		= "violations",
	[EXTMEM_A_ZONE_BYTES]		= "zone_bytes",
	[EXTMEM_A_VALVE_FIRINGS]	= "valve_firings",
	[EXTMEM_A_VALVE_IN_CYCLE]	= "valve_in_cycle",
	[EXTMEM_A_MAX_POLL_WAIT_BYTES]	= "max_poll_wait_bytes",
	[EXTMEM_A_CANDIDATES]		= "candidates",
	[EXTMEM_A_CANDIDATE_OVERFLOWS]	= "candidate_overflows",
};

static struct proc_dir_entry *directory;

static const struct extmem_table *table_of(const struct seq_file *m)
{
	return container_of(m->op, struct proc_file, ops)->table;
}

/* Always one word of printable ASCII, so that no name can forge a column or a row. */
static void put_text(struct seq_file *m, const char *text)
{
	seq_escape_str(m, *text ? text : "-", ESCAPE_HEX | ESCAPE_NAP | ESCAPE_APPEND, " \\");
}

static void put_flags(struct seq_file *m, u64 flags)
{
	if (flags & EXTMEM_HEAP_F_STALLED)
		seq_puts(m, "stalled");
	else
		seq_puts(m, flags & EXTMEM_HEAP_F_OBSERVE ? "observe" : "-");
}

static void put_column(struct seq_file *m, const struct extmem_reader *reader, int attr)
{
	const struct extmem_row *row = &reader->row;

	switch (attr) {
	case EXTMEM_A_COMM:
		return put_text(m, row->comm);
	case EXTMEM_A_NAME:
		return put_text(m, row->name);
	case EXTMEM_A_CGROUP:
		return put_text(m, row->host ? "host" : row->cgroup);
	case EXTMEM_A_FLAGS:
		return put_flags(m, row->figure[attr]);
	case EXTMEM_A_UID:
		return seq_printf(m, "%u", from_kuid_munged(reader->cred->user_ns, row->uid));
	default:
		return seq_printf(m, "%llu", row->figure[attr]);
	}
}

static int show_row(struct seq_file *m, void *v)
{
	const u8 *column;

	for (column = table_of(m)->columns; *column; column++) {
		if (v == SEQ_START_TOKEN)
			seq_puts(m, column_names[*column]);
		else
			put_column(m, m->private, *column);
		seq_putc(m, column[1] ? ' ' : '\n');
	}
	return 0;
}

static int show_types(struct seq_file *m, void *v)
{
	const struct extmem_row *row = v;
	unsigned int i;

	if (v == SEQ_START_TOKEN) {
		seq_puts(m, "heap pid bytes objects flags name\n");
		return 0;
	}
	for (i = 0; i < row->nr_types; i++) {
		const struct extmem_row_type *type = &row->types[i];

		seq_printf(m, "%llu %llu %llu %llu %s ", row->figure[EXTMEM_A_ID],
			   row->figure[EXTMEM_A_PID], type->bytes, type->objects,
			   type->flags ? "uncounted" : "-");
		put_text(m, type->name);
		seq_putc(m, '\n');
	}
	return 0;
}

static bool is_summed(int attr)
{
	return attr == EXTMEM_A_HEAPS || (attr >= EXTMEM_A_BYTES && attr <= EXTMEM_A_RSS) ||
	       attr > EXTMEM_A_PEAK_BYTES;
}

static int show_summary(struct seq_file *m, void *v)
{
	struct extmem_reader *reader = m->private;
	u64 sums[__EXTMEM_A_MAX] = {}, processes = 0;
	struct extmem_sampler_stats sampler;
	unsigned long index;
	int attr;

	for (index = 0; extmem_process_table.find(reader, &index, ULONG_MAX); index++) {
		for (attr = 0; attr <= EXTMEM_A_MAX; attr++)
			extmem_figure_add(sums, attr, reader->row.figure[attr]);
		processes++;
		cond_resched();
	}
	seq_printf(m, "version %u\nprocesses %llu\n", EXTMEM_FAMILY_VERSION, processes);
	for (attr = 0; attr <= EXTMEM_A_MAX; attr++)
		if (is_summed(attr))
			seq_printf(m, "%s %llu\n", column_names[attr], sums[attr]);

	/* These tell of every domain: the interval is the room of the tightest. */
	if (!extmem_reader_sees_all(reader))
		return 0;
	extmem_sampler_stats(&sampler);
	seq_printf(m, "samples %llu\nsample_ns %llu\ninterval_ns %llu\n", sampler.samples,
		   sampler.sample_ns, sampler.interval_ns);
	return 0;
}

/* Position 0 is the header, and any other is one more than a row's index. */
static void *start(struct seq_file *m, loff_t *pos)
{
	struct extmem_reader *reader = m->private;
	unsigned long index = *pos - 1;

	if (!*pos)
		return SEQ_START_TOKEN;
	if (!table_of(m) || !table_of(m)->find(reader, &index, LONG_MAX - 2))
		return NULL;
	*pos = index + 1;
	return &reader->row;
}

static void *next(struct seq_file *m, void *v, loff_t *pos)
{
	++*pos;
	return start(m, pos);
}

static void stop(struct seq_file *m, void *v)
{
}

static const struct proc_file files[] = {
	{ "summary", NULL, { start, stop, next, show_summary } },
	{ "processes", &extmem_process_table, { start, stop, next, show_row } },
	{ "heaps", &extmem_heap_table, { start, stop, next, show_row } },
	{ "types", &extmem_heap_table, { start, stop, next, show_types } },
	{ "domains", &extmem_domain_table, { start, stop, next, show_row } },
};

static int open_file(struct inode *inode, struct file *file)
{
	const struct proc_file *proc_file = pde_data(inode);
	struct extmem_reader *reader = extmem_reader_create();
	int err;

	if (!reader)
		return -ENOMEM;
	err = seq_open(file, &proc_file->ops);
	if (err)
		extmem_reader_destroy(reader);
	else
		((struct seq_file *)file->private_data)->private = reader;
	return err;
}

static int release_file(struct inode *inode, struct file *file)
{
	extmem_reader_destroy(((struct seq_file *)file->private_data)->private);
	return seq_release(inode, file);
}

static const struct proc_ops file_ops = {
	.proc_open = open_file,
	.proc_read_iter = seq_read_iter,
	.proc_lseek = seq_lseek,
	.proc_release = release_file,
};

int extmem_proc_init(void)
{
	const struct proc_file *file;

	directory = proc_mkdir("extmem", NULL);
	if (!directory)
		return -ENOMEM;
	for (file = files; file < files + ARRAY_SIZE(files); file++) {
		if (!proc_create_data(file->name, 0444, directory, &file_ops, (void *)file)) {
			proc_remove(directory);
			return -ENOMEM;
		}
	}
	return 0;
}

void extmem_proc_exit(void)
{
	proc_remove(directory);
}
