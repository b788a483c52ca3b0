// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
#include "figures.h"
#include "recording.h"
#include "text.h"
#include "view.h"

/* Half of this is still more than the chart has pixels. */
#define MAX_SERIES	2048
#define MAX_KILLS	1000
/* When there are twice as many, the smaller half goes. */
#define KEPT_TYPES	4096
/* As many as record writes. */
#define SAMPLE_TYPES	65

/* The first NR_NEEDED are in every sample, and are drawn. */
static const char *const figures[] = {
	"ms", "bytes", "rss", "ceiling", "limit", "collections",
	"heaps", "peak_rss", "futile_collections", "collect_ns",
	"episodes", "held_ns", "kills_averted",
};

#define NR_NEEDED	6

static const char *check_header(const json_t *line)
{
	if (strcmp(get_text(line, "format"), RECORDING_FORMAT))
		return "it is not the header of an extmem recording";
	if (get_number(line, "version") != RECORDING_VERSION)
		return "its version is not one that this extmemctl knows";
	return NULL;
}

static const char *check_sample(const json_t *sample, uint64_t last_ms)
{
	json_t *bytes, *types = json_object_get(sample, "types");
	const char *name;

	for (size_t i = 0; i < NR_NEEDED; i++)
		if (!is_count(json_object_get(sample, figures[i])))
			return "a figure of the sample is missing, or is not a count";
	if (!json_is_object(types))
		return "the sample has no types";
	json_object_foreach(types, name, bytes)
		if (!is_count(bytes))
			return "a type's bytes are not a count";
	return get_number(sample, "ms") < last_ms ? "its time runs backwards" : NULL;
}

static void series_put(struct series *series, json_t *event)
{
	size_t last = json_array_size(series->events) - 1;
	const json_t *rival = json_array_get(series->events, last);

	if (!rival || !series->step_ms ||
	    get_number(rival, "ms") / series->step_ms != get_number(event, "ms") / series->step_ms)
		json_array_append(series->events, event);
	else if (get_number(event, "bytes") > get_number(rival, "bytes"))
		json_array_set(series->events, last, event);
}

static void series_add(struct series *series, json_t *event)
{
	series_put(series, event);
	while (json_array_size(series->events) > MAX_SERIES) {
		g_autoptr(json_t) before = series->events;

		series->events = json_array();
		series->step_ms = MAX(2 * series->step_ms, 1);
		for_each_row(event, before)
			series_put(series, event);
	}
}

/* Of an object that maps names to bytes. Returns the most bytes that one which went had. */
static uint64_t keep_largest(json_t *types, size_t count)
{
	g_autoptr(json_t) rows = rows_by_bytes(types);

	for (size_t i = count; i < json_array_size(rows); i++)
		json_object_del(types, get_text(json_array_get(rows, i), "name"));
	return get_number(json_array_get(rows, count), "bytes");
}

static json_t *take_types(struct recording *recording, json_t *given)
{
	json_t *bytes, *types = json_object();
	const char *key;

	json_object_foreach(given, key, bytes) {
		g_autoptr(json_t) name = new_name(key);

		add_number(types, json_string_value(name), json_integer_value(bytes));
	}
	json_object_foreach(types, key, bytes)
		if (!recording->types_cut || get_number(types, key) > recording->types_cut)
			fold_number(recording->type_peaks, key, FOLD_MAX, get_number(types, key));
	if (json_object_size(recording->type_peaks) > 2 * KEPT_TYPES)
		recording->types_cut = keep_largest(recording->type_peaks, KEPT_TYPES);
	if (json_object_size(types) > SAMPLE_TYPES)
		keep_largest(types, SAMPLE_TYPES);
	return types;
}

uint64_t recording_type_peak(const struct recording *recording, const char *name)
{
	if (recording->types_cut && !json_object_get(recording->type_peaks, name))
		return RECORDING_UNKNOWN;
	return get_number(recording->type_peaks, name);
}

static const char *take_sample(struct recording *recording, const json_t *line)
{
	const char *fault = check_sample(line, get_number(recording->peaks, "ms"));
	g_autoptr(json_t) sample = json_object();

	if (fault)
		return fault;
	for (size_t i = 0; i < G_N_ELEMENTS(figures); i++) {
		json_t *value = json_object_get(line, figures[i]);

		if (value)
			fold_number(recording->peaks, figures[i], FOLD_MAX,
				    get_number(line, figures[i]));
		if (i < NR_NEEDED)
			json_object_set(sample, figures[i], value);
	}
	json_object_set_new(sample, "types", take_types(recording, json_object_get(line, "types")));
	series_add(&recording->samples, sample);
	return NULL;
}

static void take_kill(struct recording *recording, const json_t *line)
{
	static const char *const texts[] = { "comm", "cause", "evidence" };
	g_autoptr(json_t) kill = json_object();

	set_number(kill, "ms", get_number(line, "ms"));
	set_number(kill, "pid", get_number(line, "pid"));
	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
		json_object_set_new(kill, texts[i], new_name(get_text(line, texts[i])));
	if (recording->nr_kills++ < MAX_KILLS)
		json_array_append(recording->kills, kill);
	series_add(&recording->kill_marks, kill);
}

/* Events that a later release adds are passed over. */
static const char *take_line(struct recording *recording, json_t *line)
{
	const char *event = get_text(line, "event");

	if (!recording->header) {
		recording->header = json_incref(line);
		return check_header(line);
	}
	if (!*event || !is_count(json_object_get(line, "ms")))
		return "it has no event, or no time";
	if (!strcmp(event, "sample"))
		return take_sample(recording, line);
	if (!strcmp(event, "held"))
		return recording_take_held(recording, line);
	if (!strcmp(event, "kill"))
		take_kill(recording, line);
	else if (!strcmp(event, "end") && !recording->end)
		recording->end = json_incref(line);
	return NULL;
}

char *recording_read(FILE *file, struct recording *recording)
{
	struct lines lines = { .file = file, .max_length = RECORDING_MAX_LINE };
	char *fault = NULL;

	recording->samples.events = json_array();
	recording->peaks = json_object();
	recording->type_peaks = json_object();
	recording->kills = json_array();
	recording->kill_marks.events = json_array();
	recording->held = json_array();
	while (!fault && lines_next(&lines)) {
		json_error_t error;
		g_autoptr(json_t) line = json_loadb(lines.text->str, lines.text->len, 0, &error);
		const char *why = line ? take_line(recording, line) : error.text;

		/* The recorder may have died in the middle of its last line. */
		if (why && (line || lines.whole || !recording->header))
			fault = g_strdup_printf("line %lu: %s%s", lines.number,
						line ? "" : "it is not JSON: ", why);
	}
	fault = fault ?: g_strdup(lines.error ?: recording->header ? NULL : "it is empty");
	lines_clear(&lines);
	return fault;
}

void recording_clear(struct recording *recording)
{
	json_decref(recording->header);
	json_decref(recording->end);
	json_decref(recording->samples.events);
	json_decref(recording->peaks);
	json_decref(recording->type_peaks);
	json_decref(recording->kills);
	json_decref(recording->kill_marks.events);
	json_decref(recording->held);
}
