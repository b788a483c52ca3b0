// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/* A recording as SVG: charged bytes stacked by type, under lines for RSS, ceiling and limit. */
#include <inttypes.h>

#include "figures.h"
#include "recording.h"
#include "text.h"
#include "view.h"

#define LEFT	72
#define TOP	24
#define WIDTH	860
#define HEIGHT	260
#define BOTTOM	(TOP + HEIGHT)

static const char *const colours[CHART_TYPES + 1] = {
	"#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#b8b22c", "#999999",
};

static const struct line {
	const char *key, *label, *style;
} lines[] = {
	{ "rss", "RSS", "stroke:#222" },
	{ "ceiling", "ceiling", "stroke:#7b4fb5;stroke-dasharray:2 3" },
	{ "limit", "limit", "stroke:#c62828;stroke-dasharray:8 4" },
};

void put_html(GString *out, const char *text)
{
	g_autofree char *printable = text_printable(text);
	g_autofree char *escaped = g_markup_escape_text(printable, -1);

	g_string_append(out, escaped);
}

void scale_init(struct scale *scale, const struct recording *recordings, int count)
{
	g_autoptr(json_t) types = json_object();
	uint64_t limit = 0;
	const char *name;
	json_t *peak;

	*scale = (struct scale){ .ms = 1, .bytes = 1 << 20 };
	for (const struct recording *r = recordings; r < recordings + count; r++) {
		scale->ms = MAX(scale->ms, get_number(r->end, "ms"));
		scale->ms = MAX(scale->ms, get_number(r->peaks, "ms"));
		scale->bytes = MAX(scale->bytes, get_number(r->peaks, "rss"));
		scale->bytes = MAX(scale->bytes, get_number(r->peaks, "bytes"));
		limit = MAX(limit, get_number(r->peaks, "limit"));
		json_object_foreach(r->type_peaks, name, peak)
			fold_number(types, name, FOLD_MAX, json_integer_value(peak));
	}
	/* A limit that is far away would flatten everything else. */
	if (limit / 4 <= scale->bytes)
		scale->bytes = MAX(scale->bytes, limit);
	scale->bytes += scale->bytes / 16;
	scale->types = rows_by_bytes(types);
}

const char *chart_colour(const struct scale *scale, const char *type)
{
	for (size_t i = 0; i < MIN(json_array_size(scale->types), CHART_TYPES); i++)
		if (!strcmp(get_text(json_array_get(scale->types, i), "name"), type))
			return colours[i];
	return NULL;
}

static double x_of(const struct scale *scale, uint64_t ms)
{
	return LEFT + WIDTH * (double)MIN(ms, scale->ms) / (double)scale->ms;
}

static double y_of(const struct scale *scale, uint64_t bytes)
{
	return BOTTOM - HEIGHT * (double)MIN(bytes, scale->bytes) / (double)scale->bytes;
}

/* At most a sample to a pixel: the one with the most charged. */
static json_t *thin_out(const json_t *samples, const struct scale *scale)
{
	json_t *sample, *kept = json_array();

	for_each_row(sample, samples) {
		size_t last = json_array_size(kept) - 1;
		const json_t *rival = json_array_get(kept, last);

		if (!rival || (int)x_of(scale, get_number(rival, "ms")) !=
			      (int)x_of(scale, get_number(sample, "ms")))
			json_array_append(kept, sample);
		else if (get_number(sample, "bytes") > get_number(rival, "bytes"))
			json_array_set(kept, last, sample);
	}
	return kept;
}

static void draw_axes(GString *out, const struct scale *scale)
{
	uint64_t bytes_step = 1, ms_step = 1;

	while (scale->bytes / bytes_step > 7)
		bytes_step *= 2;
	for (int turn = 0; scale->ms / ms_step > 10; turn++)
		ms_step = turn % 3 == 1 ? ms_step / 2 * 5 : ms_step * 2;
	for (uint64_t i = 0; i <= scale->bytes / bytes_step; i++)
		g_string_append_printf(out,
				       "<path class='grid' d='M%d %.1fh%d'/>"
				       "<text x='%d' y='%.1f' text-anchor='end'>%s</text>\n",
				       LEFT, y_of(scale, i * bytes_step), WIDTH, LEFT - 6,
				       y_of(scale, i * bytes_step) + 4,
				       text_size(i * bytes_step).s);
	for (uint64_t i = 0; i <= scale->ms / ms_step; i++)
		g_string_append_printf(out,
				       "<text x='%.1f' y='%d' text-anchor='middle'>%g s</text>\n",
				       x_of(scale, i * ms_step), BOTTOM + 30,
				       (double)(i * ms_step) / 1000);
}

/* The top of one band: its type and those below it. The last band is all that remains. */
static uint64_t stacked(const json_t *sample, const struct scale *scale, size_t band)
{
	uint64_t bytes = 0;

	if (band == CHART_TYPES)
		return get_number(sample, "bytes");
	for (size_t i = 0; i <= band; i++)
		bytes = sum(bytes, get_number(json_object_get(sample, "types"),
					      get_text(json_array_get(scale->types, i), "name")));
	return bytes;
}

static void draw_bands(GString *out, const json_t *samples, const struct scale *scale)
{
	size_t bands = MIN(json_array_size(scale->types), CHART_TYPES + 1);
	json_t *sample;

	while (bands-- && json_array_size(samples)) {
		g_string_append_printf(out, "<path fill='%s' d='M%.1f %d", colours[bands],
				       x_of(scale, get_number(json_array_get(samples, 0), "ms")),
				       BOTTOM);
		for_each_row(sample, samples)
			g_string_append_printf(out, "L%.1f %.1f",
					       x_of(scale, get_number(sample, "ms")),
					       y_of(scale, stacked(sample, scale, bands)));
		g_string_append_printf(out, "V%dZ'/>\n", BOTTOM);
	}
}

/* Returns what the legend adds to its label. */
static const char *draw_line(GString *out, const json_t *samples, const struct scale *scale,
			     const struct line *line)
{
	bool drawing = false, drawn = false, known = false;
	json_t *sample;

	g_string_append_printf(out, "<path class='line' style='%s' d='M0 0", line->style);
	for_each_row(sample, samples) {
		uint64_t bytes = get_number(sample, line->key);
		bool shown = bytes && bytes <= scale->bytes;

		if (shown)
			g_string_append_printf(out, "%c%.1f %.1f", drawing ? 'L' : 'M',
					       x_of(scale, get_number(sample, "ms")),
					       y_of(scale, bytes));
		drawing = shown;
		drawn |= shown;
		known |= bytes != 0;
	}
	g_string_append(out, "'/>\n");
	return drawn ? "" : known ? " (off the scale)" : " (not recorded)";
}

static void draw_events(GString *out, const json_t *samples, const json_t *kills,
			const struct scale *scale)
{
	uint64_t collections = 0;
	json_t *event;

	g_string_append(out, "<path class='collections' d='M0 0");
	for_each_row(event, samples) {
		if (get_number(event, "collections") > collections)
			g_string_append_printf(out, "M%.1f %dv9",
					       x_of(scale, get_number(event, "ms")), BOTTOM + 4);
		collections = get_number(event, "collections");
	}
	g_string_append(out, "'/>\n");
	for_each_row(event, kills) {
		double x = x_of(scale, get_number(event, "ms"));

		g_string_append_printf(out,
				       "<path class='kill' d='M%.1f %dV%dl-5 -9h10l-5 9'><title>",
				       x, BOTTOM, TOP - 4);
		put_html(out, get_text(event, "comm"));
		g_string_append(out, " was killed</title></path>\n");
	}
}

void chart_draw(GString *out, const struct recording *recording, const struct scale *scale)
{
	g_autoptr(json_t) samples = thin_out(recording->samples.events, scale);
	g_autoptr(GString) legend = g_string_new(NULL);

	g_string_append_printf(
		out, "<svg viewBox='0 0 %d %d' role='img' aria-label='Memory over time'>\n",
		LEFT + WIDTH + 28, BOTTOM + 40);
	draw_axes(out, scale);
	draw_bands(out, samples, scale);
	for (size_t i = 0; i < MIN(json_array_size(scale->types), CHART_TYPES + 1); i++) {
		g_string_append_printf(legend, "<li><i style='background:%s'></i>", colours[i]);
		put_html(legend, i < CHART_TYPES ?
					 get_text(json_array_get(scale->types, i), "name") :
					 "other types");
	}
	for (const struct line *line = lines; line < lines + G_N_ELEMENTS(lines); line++)
		g_string_append_printf(legend,
				       "<li><svg viewBox='0 0 24 12'><path class='line' "
				       "style='%s' d='M0 6h24'/></svg>%s%s",
				       line->style, line->label,
				       draw_line(out, samples, scale, line));
	draw_events(out, samples, recording->kill_marks.events, scale);
	g_string_append_printf(out, "</svg>\n<ul class='legend'>%s<li><b>|</b> collection"
			       "<li><b class='bad'>&#9660;</b> kill</ul>\n", legend->str);
}
