// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
#include <inttypes.h>
#include <unistd.h>

#include "figures.h"
#include "text.h"
#include "view.h"

static void set_state(json_t *row)
{
	const struct heap_flag *flag = heap_flags;

	while (flag->key && !get_flag(row, flag->key))
		flag++;
	/* A fault that stops collections may be why it grows, but a mere denial is less news. */
	if (get_number(row, "leak_rate") && (!flag->key || flag->bit == EXTMEM_HEAP_F_LIMITED))
		json_object_set_new(row, "state", json_string("leaking"));
	else
		json_object_set_new(row, "state", json_string(flag->state ?: "ok"));
}

static void add_heap(json_t *process, const json_t *heap)
{
	static const char *const summed[] = { "bytes", "objects", "uncounted_bytes", "ceiling" };

	add_number(process, "heaps", 1);
	for (size_t i = 0; i < G_N_ELEMENTS(summed); i++)
		add_number(process, summed[i], get_number(heap, summed[i]));
	for (const struct counter *counter = counters; counter->key; counter++)
		fold_number(process, counter->key, counter->fold, get_number(heap, counter->key));
	for (const struct heap_flag *flag = heap_flags; flag->key; flag++)
		if (!get_flag(process, flag->key))
			json_object_set(process, flag->key, json_object_get(heap, flag->key));
	set_state(process);
	json_object_set_new(process, "gap", json_integer((int64_t)get_number(process, "rss") -
							 (int64_t)get_number(process, "bytes")));
}

static json_t *process_rows(const json_t *snapshot)
{
	static const char *const copied[] = {
		"pid", "uid", "comm", "cgroup", "rss", "limit", "room", "unreported_bytes",
		"leak_rate",
	};
	g_autoptr(GHashTable) by_pid = g_hash_table_new(NULL, NULL);
	json_t *heap, *rows = json_array();

	for_each_row(heap, json_object_get(snapshot, "heaps")) {
		void *pid = GSIZE_TO_POINTER(get_number(heap, "pid"));
		json_t *process = g_hash_table_lookup(by_pid, pid);

		if (!process) {
			process = json_object();
			for (size_t i = 0; i < G_N_ELEMENTS(copied); i++)
				json_object_set(process, copied[i],
						json_object_get(heap, copied[i]));
			g_hash_table_insert(by_pid, pid, process);
			json_array_append_new(rows, process);
		}
		add_heap(process, heap);
	}
	return rows;
}

static json_t *heap_rows(const json_t *snapshot)
{
	json_t *heap, *rows = json_deep_copy(json_object_get(snapshot, "heaps"));

	for_each_row(heap, rows) {
		json_object_del(heap, "fd");
		json_object_del(heap, "collecting");
		set_state(heap);
	}
	return rows;
}

static json_t *type_rows(const json_t *snapshot)
{
	json_t *heap, *type, *rows = json_array();

	for_each_row(heap, json_object_get(snapshot, "heaps")) {
		for_each_row(type, json_object_get(heap, "types")) {
			json_t *row = json_pack("{sOsOsOss}", "pid", json_object_get(heap, "pid"),
						"comm", json_object_get(heap, "comm"), "heap",
						json_object_get(heap, "id"), "state",
						get_flag(type, "uncounted") ? "uncounted" : "");

			json_object_update(row, type);
			json_array_append_new(rows, row);
		}
	}
	return rows;
}

static json_t *domain_rows(const json_t *snapshot)
{
	json_t *domain, *rows = json_deep_copy(json_object_get(snapshot, "domains"));

	for_each_row(domain, rows) {
		const char *name = get_flag(domain, "host") ? "host" : get_text(domain, "cgroup");

		json_object_set_new(domain, "name", json_string(*name ? name : "(hidden)"));
	}
	return rows;
}

static void note_holds(GStrvBuilder *notes, const json_t *snapshot)
{
	g_autoptr(json_t) domains = domain_rows(snapshot);
	json_t *domain;

	rows_sort(domains, "held_ns");
	for_each_row(domain, domains) {
		g_autofree char *name = text_printable(get_text(domain, "name"));
		g_autofree char *note = g_strdup_printf(
			"cgroup %s ran out of room: holds %" PRIu64 ", time held %s, "
			"kills averted %" PRIu64, name, get_number(domain, "episodes"),
			text_duration(get_number(domain, "held_ns")).s,
			get_number(domain, "kills_averted"));

		if (get_number(domain, "episodes"))
			g_strv_builder_add(notes, note);
	}
}

static void note_leak(GStrvBuilder *notes, const json_t *process, const char *comm)
{
	uint64_t rate = get_number(process, "leak_rate"), limit = get_number(process, "limit");
	uint64_t host = (uint64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
	double left_ns = 1e9 * (double)get_number(process, "room") / (double)MAX(rate, 1);
	g_autoptr(GString) note = g_string_new(NULL);

	g_string_printf(note, "pid %" PRIu64 " (%s): leaking %s/s", get_number(process, "pid"),
			comm, text_size(rate).s);
	if (limit)
		g_string_append_printf(note, "; about %s until ",
				       text_duration(MIN(left_ns, 1e19)).s);
	if (limit >= host)
		g_string_append(note, "the host is full");
	else if (limit)
		g_string_append_printf(note, "its limit of %s", text_size(limit).s);
	g_strv_builder_add(notes, note->str);
}

GStrv view_notes(const json_t *snapshot)
{
	g_autoptr(GStrvBuilder) notes = g_strv_builder_new();
	g_autoptr(json_t) processes = process_rows(snapshot);
	json_t *process;

	rows_sort(processes, "rss");
	for_each_row(process, processes) {
		g_autofree char *comm = text_printable(get_text(process, "comm"));

		if (get_number(process, "leak_rate"))
			note_leak(notes, process, comm);
		for (const struct heap_flag *flag = heap_flags; flag->key; flag++) {
			g_autofree char *note = NULL;

			if (!flag->meaning || !get_flag(process, flag->key))
				continue;
			note = g_strdup_printf("pid %" PRIu64 " (%s): %s",
					       get_number(process, "pid"), comm, flag->meaning);
			g_strv_builder_add(notes, note);
		}
	}
	note_holds(notes, snapshot);
	return g_strv_builder_end(notes);
}

#define COLUMNS(...)	(const struct column[]){ __VA_ARGS__, {} }

#define PID		{ "pid", "PID", AS_NUMBER }
#define COMMAND		{ "comm", "COMMAND", AS_TEXT }
#define CHARGED		{ "bytes", "CHARGED", AS_SIZE }
#define OBJECTS		{ "objects", "OBJECTS", AS_NUMBER }
#define GROWTH		{ "bytes_rate", "GROWTH/s", AS_CHANGE }
#define RSS		{ "rss", "RSS", AS_SIZE }
#define CEILING		{ "ceiling", "CEILING", AS_SIZE }
#define LIMIT		{ "limit", "LIMIT", AS_SIZE }
#define ROOM		{ "room", "ROOM", AS_SIZE }
#define HEAPS		{ "heaps", "HEAPS", AS_NUMBER }
#define STATE		{ "state", "STATE", AS_TEXT }
#define NAME(title)	{ "name", title, AS_TEXT }
#define COLLECTED	{ "collections", "GCS", AS_NUMBER }, \
			{ "futile_collections", "FUTILE", AS_NUMBER }, \
			{ "collect_ns", "GC TIME", AS_DURATION }
#define HOLDS		{ "episodes", "HOLDS", AS_NUMBER }, \
			{ "held_ns", "HELD", AS_DURATION }, \
			{ "kills_averted", "SAVED", AS_NUMBER }
#define COLLECTING	{ "collections_rate", "GCS/s", AS_NUMBER }, \
			{ "freed_bytes_rate", "FREED/s", AS_SIZE }

const struct view views[NR_VIEWS] = {
	{ "process", "processes", process_rows,
	  COLUMNS(PID, CHARGED, RSS, { "gap", "GAP", AS_CHANGE }, OBJECTS, COLLECTED, STATE,
		  COMMAND),
	  COLUMNS(PID, CHARGED, GROWTH, RSS, COLLECTING, STATE, COMMAND) },
	{ "heap", "heaps", heap_rows,
	  COLUMNS({ "id", "ID", AS_NUMBER }, PID, CHARGED, { "peak_bytes", "PEAK", AS_SIZE },
		  CEILING, COLLECTED, STATE, NAME("HEAP")),
	  COLUMNS(PID, CHARGED, GROWTH, CEILING, COLLECTING, STATE, NAME("HEAP")) },
	{ "type", "types", type_rows,
	  COLUMNS(PID, COMMAND, { "heap", "HEAP", AS_NUMBER }, CHARGED, OBJECTS, NAME("TYPE"),
		  { "state", "", AS_TEXT }),
	  COLUMNS(PID, COMMAND, CHARGED, GROWTH, OBJECTS, NAME("TYPE"), { "state", "", AS_TEXT }) },
	{ "domain", "domains", domain_rows,
	  COLUMNS(LIMIT, { "usage", "USAGE", AS_SIZE }, { "cache", "CACHE", AS_SIZE }, ROOM,
		  { "granted", "GRANTED", AS_SIZE }, CHARGED, HEAPS, HOLDS, NAME("DOMAIN")),
	  COLUMNS(LIMIT, ROOM, CHARGED, GROWTH, HEAPS, HOLDS, NAME("DOMAIN")) },
};

static void choose_sort(struct view_options *options, struct argp_state *state)
{
	const struct column *column = options->live ? options->view->live_columns :
						      options->view->columns;
	g_autoptr(GString) known = g_string_new(NULL);

	for (; column->key; column++) {
		if (!g_ascii_strcasecmp(options->sort, column->key) ||
		    (*column->title && !g_ascii_strcasecmp(options->sort, column->title))) {
			options->sort = column->key;
			return;
		}
		g_string_append_printf(known, " %s", column->key);
	}
	argp_error(state, "there is no column '%s'; --sort takes one of:%s",
		   text_printable(options->sort), known->str);
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct view_options *options = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		options->view = views;
		options->sort = "bytes";
		return 0;
	case 'b':
		for (options->view = views; options->view < views + NR_VIEWS; options->view++)
			if (!g_ascii_strcasecmp(arg, options->view->name) ||
			    !g_ascii_strcasecmp(arg, options->view->plural))
				return 0;
		argp_error(state, "--by takes process, heap, type or domain, not '%s'",
			   text_printable(arg));
		return EINVAL;
	case 's':
		options->sort = arg;
		return 0;
	case ARGP_KEY_END:
		choose_sort(options, state);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

const struct argp view_argp = {
	.options =
		(const struct argp_option[]){
			{ "by", 'b', "WHAT", 0,
			  "A row for each process (the default), heap, type or domain" },
			{ "sort", 's', "COLUMN", 0,
			  "Sort by this column; by charged bytes by default" },
			{} },
	.parser = parse_option,
};
