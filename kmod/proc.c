// SPDX-License-Identifier: GPL-2.0-only
/* /proc/extmem */
#include <linux/cred.h>
#include <linux/proc_fs.h>
#include <linux/seq_file.h>
#include <linux/string_helpers.h>

#include "hold.h"
#include "proc.h"
#include "sampler.h"
#include "table.h"

struct proc_file {
	const char *name;
	const struct extmem_table *table;
	const struct seq_operations ops;
};

static const struct extmem_column summary_lines[] = {
	EXTMEM_COLUMN(heaps, HEAPS),
	EXTMEM_COLUMN(bytes, BYTES),
	EXTMEM_COLUMN(objects, OBJECTS),
	EXTMEM_COLUMN(uncounted_bytes, UNCOUNTED_BYTES),
	EXTMEM_COLUMN(rss, RSS),
	EXTMEM_COUNTERS(EXTMEM_COUNTER_COLUMN)
	EXTMEM_COLUMN(unreported_bytes, UNREPORTED_BYTES),
	{}
};

/* By the flag's bit. */
static const char *const flag_names[] = {
	"stalled", "observe", "awaits_turn", "limited", "declined"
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

static void put_flags(struct seq_file *m, unsigned long flags)
{
	const char *comma = "";
	unsigned int bit;

	/* Readers expect at most one of these two words. */
	if (flags & EXTMEM_HEAP_F_STALLED)
		flags &= ~EXTMEM_HEAP_F_OBSERVE;
	if (!flags)
		seq_putc(m, '-');
	for_each_set_bit(bit, &flags, ARRAY_SIZE(flag_names)) {
		seq_printf(m, "%s%s", comma, flag_names[bit]);
		comma = ",";
	}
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
	const struct extmem_column *column;

	for (column = table_of(m)->columns; column->name; column++) {
		if (v == SEQ_START_TOKEN)
			seq_puts(m, column->name);
		else
			put_column(m, m->private, column->attr);
		seq_putc(m, column[1].name ? ' ' : '\n');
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

static int show_summary(struct seq_file *m, void *v)
{
	struct extmem_reader *reader = m->private;
	u64 sums[__EXTMEM_A_MAX] = {}, processes = 0;
	struct extmem_sampler_stats sampler;
	const struct extmem_column *line;
	unsigned long index;

	for (index = 0; extmem_process_table.find(reader, &index, ULONG_MAX); index++) {
		for (line = summary_lines; line->name; line++)
			extmem_figure_add(sums, line->attr, reader->row.figure[line->attr]);
		processes++;
		cond_resched();
	}
	seq_printf(m, "version %u\nprocesses %llu\n", EXTMEM_FAMILY_VERSION, processes);
	/* Peaks come at different times, so their sum says nothing of the host. */
	for (line = summary_lines; line->name; line++)
		if (line->attr != EXTMEM_A_PEAK_BYTES)
			seq_printf(m, "%s %llu\n", line->name, sums[line->attr]);

	seq_printf(m, "holding %d\n", extmem_hold_is_on());

	/* These tell of every domain: the interval is the room of the tightest. */
	if (!extmem_reader_sees_all(reader))
		return 0;
	extmem_sampler_stats(&sampler);
	seq_printf(m, "samples %llu\nsample_ns %llu\ninterval_ns %llu\n", sampler.samples,
		   sampler.sample_ns, sampler.interval_ns);
	seq_printf(m, "ballast %llu\nepisodes %llu\nheld_ns %llu\nkills_averted %llu\n",
		   (u64)extmem_ballast_total() << PAGE_SHIFT, sampler.holds.episodes,
		   sampler.holds.held_ns, sampler.holds.kills_averted);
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
