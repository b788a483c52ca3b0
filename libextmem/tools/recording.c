// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
#include "recording.h"
#include "text.h"

static const char *check_header(const json_t *line)
{
	if (strcmp(get_text(line, "format"), RECORDING_FORMAT))
		return "it is not the header of an extmem recording";
	if (get_number(line, "version") != RECORDING_VERSION)
		return "its version is not one that this extmemctl knows";
	return NULL;
}

static bool is_count(const json_t *value)
{
	return json_is_integer(value) && json_integer_value(value) >= 0;
}

static const char *check_sample(const json_t *sample, const json_t *previous)
{
	static const char *const needed[] = { "bytes", "rss", "ceiling", "limit", "collections" };
	json_t *bytes, *types = json_object_get(sample, "types");
	const char *name;

	for (size_t i = 0; i < G_N_ELEMENTS(needed); i++)
		if (!is_count(json_object_get(sample, needed[i])))
			return "a figure of the sample is missing, or is not a count";
	if (!json_is_object(types))
		return "the sample has no types";
	json_object_foreach(types, name, bytes)
		if (!is_count(bytes))
			return "a type's bytes are not a count";
	return get_number(sample, "ms") < get_number(previous, "ms") ? "its time runs backwards" :
								       NULL;
}

/* Events that a later release adds are passed over. */
static const char *take_line(struct recording *recording, json_t *line)
{
	const char *event = get_text(line, "event");
	json_t *samples = recording->samples;

	if (!recording->header) {
		recording->header = json_incref(line);
		return check_header(line);
	}
	if (!*event || !is_count(json_object_get(line, "ms")))
		return "it has no event, or no time";
	if (!strcmp(event, "sample")) {
		json_array_append(samples, line);
		return check_sample(line, json_array_get(samples, json_array_size(samples) - 2));
	}
	if (!strcmp(event, "kill"))
		json_array_append(recording->kills, line);
	else if (!strcmp(event, "end") && !recording->end)
		recording->end = json_incref(line);
	return NULL;
}

char *recording_read(FILE *file, struct recording *recording)
{
	struct lines lines = { .file = file, .max_length = RECORDING_MAX_LINE };
	char *fault = NULL;

	recording->samples = json_array();
	recording->kills = json_array();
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
	json_decref(recording->samples);
	json_decref(recording->kills);
	json_decref(recording->end);
}
