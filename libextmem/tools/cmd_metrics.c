// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/*
 * Prometheus text. No label holds a pid or an id, which would make new series for
 * ever. So figures are sums over the heaps alive now, and even counts are gauges.
 */
#include <inttypes.h>

#include "cli.h"
#include "figures.h"
#include "text.h"
#include "view.h"

#define MAX_SERIES	100
#define OTHERS		"(other)"

struct options {
	struct selection selection;
	const char *output;
};

struct metric {
	const char *name, *key, *help;
	enum fold fold;
};

/* The counters follow these. */
static const struct metric process_metrics[] = {
	{ "heaps", "heaps", "Heaps that are alive." },
	{ "stalled_processes", "stalled", "Processes with a heap that does not answer." },
	{ "awaiting_turn_processes", "awaits_turn",
	  "Processes whose finalizers wait for the event loop to turn." },
	{ "declining_processes", "declined", "Processes whose runtime declined the last request." },
	{ "limited_processes", "limited", "Processes to which the system denied something." },
	{ "charged_bytes", "bytes", "Native bytes that wrappers keep alive." },
	{ "objects", "objects", "Wrappers that carry a charge." },
	{ "rss_bytes", "rss", "Resident memory of the processes." },
	{}
}, type_metrics[] = {
	{ "type_bytes", "bytes", "Native bytes of one type." },
	{ "type_objects", "objects", "Wrappers of one type." },
	{}
}, domain_metrics[] = {
	{ "domain_limit_bytes", "limit", "The memory limit of a cgroup or of the host." },
	{ "domain_room_bytes", "room", "What is left under it, less a reserve." },
	{ "domain_episodes", "episodes", "Times that its tasks were held back for a collection." },
	{ "domain_held_seconds", "held_ns", "The time for which they were held." },
	{ "domain_kills_averted", "kills_averted", "Episodes that a collection ended in time." },
	{}
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct options *options = state->input;

	if (key == ARGP_KEY_INIT)
		state->child_inputs[0] = &options->selection;
	else if (key == 'o')
		options->output = arg;
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static const struct argp argp = {
	.options = (const struct argp_option[]){
		{ "output", 'o', "FILE", 0, "Replace FILE in one step, for node_exporter" },
		{}
	},
	.parser = parse_option,
	.doc = "Print the figures in Prometheus's text format.",
	.children = (const struct argp_child[]){ { &selection_argp }, {} },
};

/* @labels are pairs of a label and the member that it shows. A NULL @row is all the others. */
static char *format_labels(const json_t *row, const char *const *labels)
{
	GString *text = g_string_new(NULL);

	for (; *labels; labels += 2) {
		g_autofree char *printable =
			text_printable(row ? get_text(row, labels[1]) : OTHERS);
		g_autoptr(GString) value = g_string_new(printable);

		g_string_replace(value, "\\", "\\\\", 0);
		g_string_replace(value, "\"", "\\\"", 0);
		g_string_append_printf(text, "%s=\"%s\"%s", labels[0], value->str,
				       labels[2] ? "," : "");
	}
	return g_string_free(text, FALSE);
}

/* Sums the rows that have the same labels. The smallest share one series. */
static json_t *sum_by_labels(json_t *rows, const char *const *labels, const struct metric *metrics)
{
	json_t *row, *series = json_object();

	rows_sort(rows, "bytes");
	for_each_row(row, rows) {
		g_autofree char *own = format_labels(row, labels),
				*others = format_labels(NULL, labels);
		bool fits = json_object_get(series, own) || json_object_size(series) < MAX_SERIES;
		const char *key = fits ? own : others;

		if (!json_object_get(series, key))
			json_object_set_new(series, key, json_object());
		/* A flag counts as 1. */
		for (const struct metric *metric = metrics; metric->name; metric++)
			fold_number(json_object_get(series, key), metric->key, metric->fold,
				    get_number(row, metric->key) + get_flag(row, metric->key));
	}
	return series;
}

static void put_metrics(GString *out, json_t *rows, const char *const *labels,
			const struct metric *metrics)
{
	g_autoptr(json_t) series = sum_by_labels(rows, labels, metrics);
	const char *key;
	json_t *sums;

	for (const struct metric *metric = metrics; metric->name; metric++) {
		g_string_append_printf(out, "# HELP extmem_%1$s %2$s\n# TYPE extmem_%1$s gauge\n",
				       metric->name, metric->help);
		json_object_foreach(series, key, sums) {
			uint64_t value = get_number(sums, metric->key);

			g_string_append_printf(out, "extmem_%s{%s} ", metric->name, key);
			if (g_str_has_suffix(metric->key, "_ns"))
				g_string_append_printf(out, "%.9f\n", (double)value / 1e9);
			else
				g_string_append_printf(out, "%" PRIu64 "\n", value);
		}
	}
	json_decref(rows);
}

static void put_process_metrics(GString *out, const json_t *snapshot)
{
	g_autoptr(GArray) metrics = g_array_new(TRUE, TRUE, sizeof(struct metric));

	g_array_append_vals(metrics, process_metrics, G_N_ELEMENTS(process_metrics) - 1);
	for (const struct counter *counter = counters; counter->key; counter++) {
		g_autoptr(GString) name = g_string_new(counter->key);
		struct metric metric = { NULL, counter->key, counter->help, counter->fold };

		/* Prometheus has all times in seconds. */
		if (g_str_has_suffix(name->str, "_ns"))
			g_string_overwrite(name, name->len - strlen("ns"), "seconds");
		metric.name = g_intern_string(name->str);
		g_array_append_val(metrics, metric);
	}
	put_metrics(out, views[BY_PROCESS].rows(snapshot), (const char *[]){ "comm", "comm", NULL },
		    &g_array_index(metrics, struct metric, 0));
}

int cmd_metrics(int argc, char **argv)
{
	struct options options = { .output = "-" };
	g_autoptr(GString) out = g_string_new(NULL);
	g_autoptr(json_t) snapshot = NULL;

	argp_parse(&argp, argc, argv, 0, NULL, &options);
	snapshot = snapshot_take(&options.selection);
	g_string_printf(out,
			"# HELP extmem_module_used Whether these figures come from the module.\n"
			"# TYPE extmem_module_used gauge\nextmem_module_used %d\n",
			!strcmp(get_text(snapshot, "source"), "module"));
	put_process_metrics(out, snapshot);
	put_metrics(out, views[BY_TYPE].rows(snapshot),
		    (const char *[]){ "comm", "comm", "type", "name", NULL }, type_metrics);
	put_metrics(out, views[BY_DOMAIN].rows(snapshot),
		    (const char *[]){ "domain", "name", NULL }, domain_metrics);
	write_output(options.output, out);
	return STATUS_OK;
}
