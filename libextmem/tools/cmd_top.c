// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
#include <curses.h>
#include <unistd.h>

#include "cli.h"
#include "leaks.h"
#include "text.h"
#include "view.h"

#define MAX_GAUGES	4
#define GAUGE_WIDTH	20
#define VIEW_KEYS	"phtd"

struct top {
	struct selection selection;
	struct view_options by;
	int64_t interval_us;
	json_t *now, *before;
	int64_t now_us, before_us;
	struct leaks leaks;
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct top *top = state->input;

	if (key == ARGP_KEY_INIT) {
		state->child_inputs[0] = &top->selection;
		state->child_inputs[1] = &top->by;
	} else if (key == 'i') {
		top->interval_us = parse_duration_us(state, "--interval", arg);
	} else {
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static const struct argp argp = {
	.options = (const struct argp_option[]){
		{ "interval", 'i', "TIME", 0, "Between updates; 1s by default" },
		{}
	},
	.parser = parse_option,
	.doc = "Show the same as stats, live, with rates and the room under each limit.",
	.children = (const struct argp_child[]){ { &selection_argp }, { &view_argp }, {} },
};

static char *identity(const json_t *row)
{
	return g_strdup_printf("%" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT " %s",
			       get_number(row, "pid"),
			       get_number(row, "id") + get_number(row, "heap"),
			       get_text(row, "name"));
}

static void add_rates(const struct top *top, json_t *rows)
{
	static const char *const keys[] = { "bytes", "collections", "freed_bytes" };
	g_autoptr(GHashTable) old = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(json_t) old_rows = top->by.view->rows(top->before);
	double seconds = MAX(top->now_us - top->before_us, 1) / 1e6;
	json_t *row;

	for_each_row(row, old_rows)
		g_hash_table_insert(old, identity(row), row);
	for_each_row(row, rows) {
		g_autofree char *id = identity(row);
		const json_t *before = g_hash_table_lookup(old, id);

		for (size_t i = 0; before && i < G_N_ELEMENTS(keys); i++) {
			g_autofree char *key = g_strconcat(keys[i], "_rate", NULL);
			double rate = ((double)get_number(row, keys[i]) -
				       (double)get_number(before, keys[i])) / seconds;

			rate = CLAMP(rate, -1e18, 1e18);
			json_object_set_new(row, key, json_integer(rate + (rate < 0 ? -0.5 : 0.5)));
		}
	}
}

static void put_line(int y, int attributes, const char *text)
{
	g_autofree char *line = text_printable(text);

	text_clip(line, COLS);
	attrset(attributes);
	mvaddstr(y, 0, line);
	if (attributes == A_REVERSE && text_width(line) < (size_t)COLS)
		chgat(-1, A_REVERSE, 0, NULL);
}

/* The domains with the least room. Returns the next free line. */
static int draw_gauges(const struct top *top, int y)
{
	g_autoptr(json_t) domains = views[BY_DOMAIN].rows(top->now);

	rows_sort(domains, "room");
	for (size_t i = json_array_size(domains), shown = 0; i-- && shown++ < MAX_GAUGES;) {
		const json_t *domain = json_array_get(domains, i);
		uint64_t limit = get_number(domain, "limit");
		uint64_t room = MIN(get_number(domain, "room"), limit);
		g_autofree char *used = NULL, *line = NULL;

		if (!limit)
			continue;
		used = g_strnfill(GAUGE_WIDTH - (int)(GAUGE_WIDTH * (double)room / (double)limit),
				  '#');
		line = g_strdup_printf("[%-*s] %9s of %9s left  %s", GAUGE_WIDTH, used,
				       text_size(room).s, text_size(limit).s,
				       get_text(domain, "name"));
		put_line(y++, A_NORMAL, line);
	}
	return y;
}

/* They stand above the last line. Returns the first line that they take. */
static int draw_notes(const struct top *top)
{
	g_auto(GStrv) notes = view_notes(top->now);
	int count = MIN((int)g_strv_length(notes), LINES / 4);

	for (int i = 0; i < count; i++)
		put_line(LINES - 1 - count + i, A_BOLD, notes[i]);
	return LINES - 1 - count;
}

static void draw(const struct top *top)
{
	g_autoptr(json_t) rows = top->by.view->rows(top->now);
	g_autoptr(GPtrArray) lines = NULL;
	g_autofree char *title = NULL;
	int y, end;

	if (top->before)
		add_rates(top, rows);
	rows_sort(rows, top->by.sort);
	lines = table_format(rows, top->by.view->live_columns);
	title = g_strdup_printf("extmem: %zu %s, by %s, from %s", json_array_size(rows),
				json_array_size(rows) == 1 ? top->by.view->name :
							     top->by.view->plural,
				top->by.sort, snapshot_source(top->now));
	erase();
	put_line(0, A_BOLD, title);
	y = draw_gauges(top, 1) + 1;
	end = draw_notes(top);
	for (unsigned int i = 0; i < lines->len && y < end; i++)
		put_line(y++, i ? A_NORMAL : A_REVERSE, lines->pdata[i]);
	put_line(LINES - 1, A_DIM, "p processes  h heaps  t types  d domains  s sort  q quit");
	refresh();
}

static void take_key(struct top *top, int key)
{
	const char *view_key = key > 0 && key < 128 ? strchr(VIEW_KEYS, key) : NULL;
	const struct column *columns = top->by.view->live_columns, *column = columns;

	if (view_key) {
		top->by.view = &views[view_key - VIEW_KEYS];
		top->by.sort = "bytes";
	} else if (key == 's') {
		while (strcmp(column->key, top->by.sort))
			column++;
		top->by.sort = column[1].key ?: columns->key;
	}
}

int cmd_top(int argc, char **argv)
{
	struct top top = { .by.live = true, .interval_us = G_USEC_PER_SEC };

	argp_parse(&argp, argc, argv, 0, NULL, &top);
	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		die("top needs a terminal; stats and record do not");
	if (!newterm(NULL, stdout, stdin))
		die("the terminal type '%s' is unknown", g_getenv("TERM") ?: "");
	cbreak();
	noecho();
	keypad(stdscr, TRUE);
	curs_set(0);

	/* A terminal that has hung up gives no key, and gives it at once. */
	for (int key = 0; key != 'q' && isatty(STDIN_FILENO); key = getch()) {
		if (g_get_monotonic_time() - top.now_us >= top.interval_us || !top.now) {
			json_decref(top.before);
			top.before = top.now;
			top.before_us = top.now_us;
			top.now = snapshot_take(&top.selection);
			top.now_us = g_get_monotonic_time();
			leaks_mark(&top.leaks, top.now, top.now_us);
		}
		take_key(&top, key);
		draw(&top);
		timeout(CLAMP((top.now_us + top.interval_us - g_get_monotonic_time()) / 1000 + 1, 0,
			      INT_MAX));
	}
	endwin();
	return STATUS_OK;
}
