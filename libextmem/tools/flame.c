// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/* What was held, as a flame graph in SVG that hangs from its root, and as a table by library. */
#include <inttypes.h>

#include "recording.h"
#include "text.h"
#include "view.h"

#define WIDTH		960
#define ROW_HEIGHT	18
#define LETTER_WIDTH	6.7	/* of the font that the page gives the labels */
#define MAX_BOXES	2000
#define TABLE_ROWS	10

#define PROCESS_COLOUR	"#bbbbbb"
#define PROCESS_DEPTH	0
#define LIBRARY_DEPTH	1

/*
 * The graph is a tree. A node has "bytes", which include those of the nodes that "below"
 * maps names to. The root's are processes, and theirs are libraries.
 */
struct flame {
	GString *boxes;
	json_t *colours;	/* by library */
	uint64_t total;
	uint64_t least;		/* the bytes of the narrowest box that is drawn */
	int rows;
};

static json_t *node_below(json_t *node, const char *name)
{
	json_t *below = json_object_get(node, "below");

	if (!below) {
		below = json_object();
		json_object_set_new(node, "below", below);
	}
	if (!json_object_get(below, name))
		json_object_set_new(below, name, json_object());
	return json_object_get(below, name);
}

static void add_process(json_t *root, json_t *sums, const json_t *process)
{
	g_autofree char *label =
		g_strdup_printf("pid %" PRIu64 " (%s) at %.1f s", get_number(process, "pid"),
				get_text(process, "comm"),
				(double)get_number(process, "ms") / 1000);
	json_t *stack, *name, *bytes, *top = node_below(root, label);
	const char *library;

	add_number(root, "bytes", get_number(process, "bytes"));
	set_number(top, "bytes", get_number(process, "bytes"));
	json_object_foreach(json_object_get(process, "libraries"), library, bytes) {
		json_object_set(node_below(top, library), "bytes", bytes);
		add_number(sums, library, json_integer_value(bytes));
	}
	for_each_row(stack, json_object_get(process, "stacks")) {
		json_t *node = top;

		for_each_row(name, json_object_get(stack, "path")) {
			node = node_below(node, json_string_value(name));
			if (name_i)
				add_number(node, "bytes", get_number(stack, "bytes"));
		}
	}
}

/* NOLINTNEXTLINE(misc-no-recursion): the reader bounds the depth. */
static size_t count_boxes(const json_t *parent, uint64_t least)
{
	size_t count = 0;
	const char *name;
	json_t *node;

	json_object_foreach(json_object_get(parent, "below"), name, node)
		if (get_number(node, "bytes") >= least)
			count += 1 + count_boxes(node, least);
	return count;
}

static double width_of(const struct flame *flame, uint64_t bytes)
{
	return WIDTH * (double)bytes / (double)flame->total;
}

static void draw_label(GString *out, const char *name, double x, int y, double width)
{
	g_autofree char *label = text_printable(name);
	int columns = (width - 6) / LETTER_WIDTH;
	bool fits = (int)text_width(label) <= columns;

	if (columns < 3)
		return;
	text_clip(label, columns - !fits);
	g_string_append_printf(out, "<text x='%.1f' y='%d'>", x + 3, y + 13);
	put_html(out, label);
	g_string_append(out, fits ? "</text>" : "&#8230;</text>");
}

static void draw_box(struct flame *flame, const json_t *row, double x, int depth,
		     const char *colour)
{
	uint64_t bytes = get_number(row, "bytes");
	double width = width_of(flame, bytes);

	g_string_append(flame->boxes, "<g><title>");
	put_html(flame->boxes, get_text(row, "name"));
	g_string_append_printf(flame->boxes,
			       ": %s, %.1f%%</title>"
			       "<rect x='%.1f' y='%d' width='%.1f' height='%d' fill='%s'/>",
			       text_size(bytes).s, 100 * width / WIDTH, x, depth * ROW_HEIGHT,
			       width, ROW_HEIGHT, colour);
	draw_label(flame->boxes, get_text(row, "name"), x, depth * ROW_HEIGHT, width);
	g_string_append(flame->boxes, "</g>\n");
	flame->rows = MAX(flame->rows, depth + 1);
}

/* NOLINTNEXTLINE(misc-no-recursion): the reader bounds the depth. */
static void draw_below(struct flame *flame, const json_t *parent, double x, int depth,
		       const char *colour)
{
	g_autoptr(json_t) sums = json_object(), rows = NULL;
	json_t *row, *node, *below = json_object_get(parent, "below");
	const char *name;

	json_object_foreach(below, name, node)
		if (get_number(node, "bytes") >= flame->least)
			set_number(sums, name, get_number(node, "bytes"));
	rows = rows_by_bytes(sums);
	for_each_row(row, rows) {
		name = get_text(row, "name");
		if (depth == LIBRARY_DEPTH)
			colour = get_text(flame->colours, name);
		draw_box(flame, row, x, depth, colour);
		draw_below(flame, json_object_get(below, name), x, depth + 1, colour);
		x += width_of(flame, get_number(row, "bytes"));
	}
}

/* A library that has a band in the chart has its colour. The others get colours of their own. */
static json_t *choose_colours(const json_t *libraries, const struct scale *scale)
{
	static const char *const spare[] = {
		"#8c6bb1", "#a6611a", "#66a61e", "#e7298a", "#1b8a8f", "#e6c800", "#5566dd",
	};
	json_t *library, *colours = json_object();
	size_t used = 0;

	for_each_row(library, libraries) {
		const char *name = get_text(library, "name"), *colour = chart_colour(scale, name);

		colour = colour ?: used < G_N_ELEMENTS(spare) ? spare[used++] : "#999999";
		json_object_set_new(colours, name, json_string(colour));
	}
	return colours;
}

static void put_share(GString *out, const struct flame *flame, uint64_t bytes)
{
	g_string_append_printf(out, "<td>%s<td>%.0f%%\n", text_size(bytes).s,
			       100 * width_of(flame, bytes) / WIDTH);
}

static void put_table(GString *out, const struct flame *flame, const json_t *libraries)
{
	uint64_t rest = 0;
	json_t *library;

	g_string_append(out, "<table class='held'>\n<tr><th>library<th>held<th>share\n");
	for_each_row(library, libraries) {
		if (library_i >= TABLE_ROWS) {
			rest = sum(rest, get_number(library, "bytes"));
			continue;
		}
		g_string_append_printf(out, "<tr><td><i style='background:%s'></i>",
				       get_text(flame->colours, get_text(library, "name")));
		put_html(out, get_text(library, "name"));
		put_share(out, flame, get_number(library, "bytes"));
	}
	if (rest) {
		g_string_append(out, "<tr><td>the rest");
		put_share(out, flame, rest);
	}
	g_string_append(out, "</table>\n");
}

void flame_draw(GString *out, const struct recording *recording, const struct scale *scale)
{
	g_autoptr(json_t) root = json_object(), sums = json_object();
	g_autoptr(json_t) libraries = NULL, colours = NULL;
	g_autoptr(GString) boxes = g_string_new(NULL);
	struct flame flame;
	json_t *process;

	if (!json_array_size(recording->held))
		return;
	for_each_row(process, recording->held)
		add_process(root, sums, process);
	libraries = rows_by_bytes(sums);
	colours = choose_colours(libraries, scale);
	flame = (struct flame){ boxes, colours, get_number(root, "bytes") };
	flame.least = MAX(flame.total / WIDTH, 1);
	while (count_boxes(root, flame.least) > MAX_BOXES)
		flame.least += flame.least / 4 + 1;
	draw_below(&flame, root, 0, PROCESS_DEPTH, PROCESS_COLOUR);

	g_string_append_printf(out,
			       "<h3>Held at the end: %s</h3>\n<p>Below each process are its "
			       "libraries, then any line of script, then the calls that allocated. "
			       "Width is bytes.%s\n"
			       "<svg class='flame' viewBox='0 0 %d %d' role='img' "
			       "aria-label='What was held, by call stack'>\n%s</svg>\n",
			       text_size(flame.total).s,
			       recording->held_is_partial ? " Smaller processes are left out." : "",
			       WIDTH, flame.rows * ROW_HEIGHT, boxes->str);
	put_table(out, &flame, libraries);
}
