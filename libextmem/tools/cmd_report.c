// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
#include <inttypes.h>

#include "cli.h"
#include "recording.h"
#include "text.h"

#define MAX_TYPE_ROWS	20
#define UNKNOWN		RECORDING_UNKNOWN

/* A row of the table. */
struct figure {
	const char *label, *key;
	uint64_t (*of)(const struct recording *recording, const char *key);
	struct brief (*format)(uint64_t value);
};

struct report {
	const char *output;
	int count;
	struct recording recordings[2];
};

static const char head[] =
	"<!DOCTYPE html>\n<html lang='en'>\n<meta charset='utf-8'>\n"
	"<meta name='viewport' content='width=device-width'>\n"
	"<meta http-equiv='Content-Security-Policy' "
	"content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
	"<title>extmem report</title>\n<style>\n"
	"body { font: 15px/1.4 system-ui, sans-serif; max-width: 960px; margin: 1em auto;\n"
	"       padding: 0 1em; color: #222; background: #fff; overflow-wrap: anywhere }\n"
	"h1 { font-size: 1.4em } h2 { font-size: 1.1em; margin-bottom: 0 } p { margin: .2em 0 }\n"
	"th, td { padding: .15em 1.5em .15em 0; text-align: left } td + td { text-align: right }\n"
	"table { border-collapse: collapse } tr { border-bottom: 1px solid #ddd }\n"
	"th + th { text-align: right } text { font-size: 12px; fill: #555 }\n"
	".grid { stroke: #e2e2e2 } .line { fill: none; stroke-width: 1.6 }\n"
	".collections { stroke: #222 } .kill { stroke: #c62828; fill: #c62828 }\n"
	".bad { color: #c62828 } .legend { padding: 0; margin: 0; font-size: 13px }\n"
	".legend li { display: inline-block; margin-right: 1.2em }\n"
	".legend i, .legend svg { display: inline-block; width: 20px; height: 10px;\n"
	"       margin-right: 5px }\n"
	"h3 { font-size: 1em; margin: 1em 0 0 } .flame text { font: 11px monospace; fill: #000 }\n"
	".flame rect { fill-opacity: .55; stroke: #fff; stroke-width: .6 }\n"
	".flame g:hover rect { fill-opacity: .8 }\n"
	".held i { display: inline-block; width: 20px; height: 10px; margin-right: 5px;\n"
	"       opacity: .55 }\n"
	"</style>\n<h1>extmem report</h1>\n";

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct report *report = state->input;

	if (key == 'o')
		report->output = arg;
	else if (key == ARGP_KEY_ARG && report->count < 2)
		report->recordings[report->count++].name = arg;
	else if (key == ARGP_KEY_NO_ARGS)
		argp_error(state, "which recording?");
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static const struct argp argp = {
	.options =
		(const struct argp_option[]){
			{ "output", 'o', "FILE", 0,
			  "Where to write; the first FILE with .html by default" },
			{} },
	.parser = parse_option,
	.args_doc = "FILE [FILE]",
	.doc = "Draw a recording, or two on the same scales, as one self-contained HTML page.",
};

static uint64_t peak_of(const struct recording *recording, const char *key)
{
	return get_number(recording->peaks, key);
}

static struct brief text_count(uint64_t count)
{
	struct brief text;

	snprintf(text.s, sizeof(text.s), "%" PRIu64, count);
	return text;
}

static bool has_whole_tree(const struct recording *recording)
{
	return get_flag(recording->header, "whole_tree");
}

/* Without the whole tree, only a process with a heap has any RSS. */
static bool saw_heap(const struct recording *recording)
{
	return peak_of(recording, has_whole_tree(recording) ? "heaps" : "rss");
}

static uint64_t kills_of(const struct recording *recording, const char *key)
{
	return recording->nr_kills;
}

static uint64_t peak_rss_of(const struct recording *recording, const char *key)
{
	uint64_t sampled = MAX(peak_of(recording, "rss"), peak_of(recording, key));

	return MAX(sampled, get_number(recording->end, key)) ?: UNKNOWN;
}

static uint64_t heap_figure_of(const struct recording *recording, const char *key)
{
	return saw_heap(recording) ? peak_of(recording, key) : UNKNOWN;
}

static uint64_t type_bytes_of(const struct recording *recording, const char *key)
{
	return saw_heap(recording) ? recording_type_peak(recording, key) : UNKNOWN;
}

/* Only recordings that were made with the module have these. */
static uint64_t hold_figure_of(const struct recording *recording, const char *key)
{
	return json_object_get(recording->peaks, key) ? heap_figure_of(recording, key) : UNKNOWN;
}

static uint64_t end_figure_of(const struct recording *recording, const char *key)
{
	return json_object_get(recording->end, key) ? get_number(recording->end, key) : UNKNOWN;
}

static struct brief text_ms(uint64_t ms)
{
	return text_duration(MIN(ms, UINT64_MAX / 1000000) * 1000000);
}

static const struct figure figures[] = {
	{ "kills", NULL, kills_of, text_count },
	{ "peak RSS", "peak_rss", peak_rss_of, text_size },
	{ "exit status", "status", end_figure_of, text_count },
	{ "duration", "ms", end_figure_of, text_ms },
	{ "CPU time", "cpu_ns", end_figure_of, text_duration },
	{ "peak charged", "bytes", heap_figure_of, text_size },
	{ "limit", "limit", heap_figure_of, text_size },
	{ "collections", "collections", heap_figure_of, text_count },
	{ "futile collections", "futile_collections", heap_figure_of, text_count },
	{ "time collecting", "collect_ns", heap_figure_of, text_duration },
	{ "holds", "episodes", hold_figure_of, text_count },
	{ "time held", "held_ns", hold_figure_of, text_duration },
	{ "kills averted", "kills_averted", hold_figure_of, text_count },
};

static bool same_scope(const struct report *report)
{
	return report->count < 2 ||
	       has_whole_tree(&report->recordings[0]) == has_whole_tree(&report->recordings[1]);
}

static bool is_comparable(const struct report *report, const struct figure *figure)
{
	if (figure->of == peak_rss_of)
		return same_scope(report);
	return figure->of != end_figure_of || strcmp(figure->key, "status");
}

static void put_row(GString *out, const struct report *report, const struct figure *figure)
{
	uint64_t values[] = { UNKNOWN, UNKNOWN };

	g_string_append(out, "<tr><td>");
	put_html(out, figure->label);
	for (int i = 0; i < report->count; i++) {
		values[i] = figure->of(&report->recordings[i], figure->key);
		g_string_append_printf(out, "<td>%s",
				       values[i] == UNKNOWN ? "-" : figure->format(values[i]).s);
	}
	if (values[0] && values[0] != UNKNOWN && values[1] != UNKNOWN &&
	    is_comparable(report, figure))
		g_string_append_printf(out, "<td>%+.0f%%",
				       100 * ((double)values[1] / (double)values[0] - 1));
	g_string_append_c(out, '\n');
}

static void put_figures(GString *out, const struct report *report, const struct scale *scale)
{
	g_string_append(out, "<h2>Figures</h2>\n<table>\n<tr><th>");
	for (int i = 0; i < report->count; i++) {
		g_string_append(out, "<th>");
		put_html(out, report->recordings[i].name);
	}
	g_string_append(out, report->count == 2 ? "<th>change\n" : "\n");
	for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
		put_row(out, report, &figures[i]);
	for (size_t i = 0; i < MIN(json_array_size(scale->types), MAX_TYPE_ROWS); i++) {
		const char *name = get_text(json_array_get(scale->types, i), "name");
		g_autofree char *label = g_strconcat("peak of ", name, NULL);

		put_row(out, report, &(struct figure){ label, name, type_bytes_of, text_size });
	}
	g_string_append(out, "</table>\n<p>A dash is a figure that was not recorded.\n");
	if (!same_scope(report))
		g_string_append(out,
				"<p class='bad'>RSS is not compared: one recording has all of a "
				"command's processes, and the other only processes with a heap.\n");
}

static void put_caveats(GString *out, const struct recording *recording)
{
	uint64_t left = get_number(recording->end, "processes");

	if (!recording->end)
		g_string_append(out, "<p class='bad'>This recording was cut short.\n");
	if (left)
		g_string_append_printf(out, "<p>The command left %" PRIu64 " process%s running.\n",
				       left, left == 1 ? "" : "es");
	if (!saw_heap(recording))
		g_string_append_printf(out, "<p%s>No heap was seen.\n",
				       has_whole_tree(recording) ? "" : " class='bad'");
}

static void put_kills(GString *out, const struct recording *recording)
{
	uint64_t unlisted = recording->nr_kills - json_array_size(recording->kills);
	json_t *kill;

	for_each_row(kill, recording->kills) {
		const char *evidence = get_text(kill, "evidence");
		g_autofree char *text =
			g_strdup_printf("At %.1f s, pid %" PRIu64 " (%s) was killed: %s%s%s%s.",
					(double)get_number(kill, "ms") / 1000,
					get_number(kill, "pid"), get_text(kill, "comm"),
					get_text(kill, "cause"), *evidence ? " (" : "", evidence,
					*evidence ? ")" : "");

		g_string_append(out, "<p class='bad'>");
		put_html(out, text);
	}
	if (unlisted)
		g_string_append_printf(out, "<p class='bad'>The list leaves out %" PRIu64
				       " later kill%s.\n", unlisted, plural(unlisted));
}

static void put_recording(GString *out, const struct recording *recording,
			  const struct scale *scale)
{
	g_string_append(out, "<h2>");
	put_html(out, recording->name);
	g_string_append(out, "</h2>\n<p>");
	put_html(out, get_text(recording->header, "started"));
	g_string_append(out, " <code>");
	put_html(out, get_text(recording->header, "command"));
	g_string_append(out, "</code>\n");
	put_caveats(out, recording);
	chart_draw(out, recording, scale);
	put_kills(out, recording);
	flame_draw(out, recording, scale);
}

static char *default_output(const char *input)
{
	int len = strlen(input) - (g_str_has_suffix(input, ".jsonl") ? strlen(".jsonl") : 0);

	return strcmp(input, "-") ? g_strdup_printf("%.*s.html", len, input) : g_strdup("-");
}

int cmd_report(int argc, char **argv)
{
	g_autoptr(GString) out = g_string_new(head);
	g_autofree char *output = NULL;
	struct report report = {};
	struct scale scale;

	argp_parse(&argp, argc, argv, 0, NULL, &report);
	for (struct recording *r = report.recordings; r < report.recordings + report.count; r++) {
		FILE *file = open_input(r->name);
		char *fault = recording_read(file, r);

		if (fault)
			die("%s: %s", r->name, fault);
		fclose(file);
	}

	scale_init(&scale, report.recordings, report.count);
	for (int i = 0; i < report.count; i++)
		put_recording(out, &report.recordings[i], &scale);
	put_figures(out, &report, &scale);
	output = report.output ? g_strdup(report.output) :
				 default_output(report.recordings[0].name);
	write_output(output, out);
	if (!report.output && strcmp(output, "-"))
		printf("Wrote %s\n", output);

	json_decref(scale.types);
	for (int i = 0; i < report.count; i++)
		recording_clear(&report.recordings[i]);
	return STATUS_OK;
}
