// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
#include <inttypes.h>

#include "text.h"
#include "view.h"

#define MAX_COLUMNS	12

static int compare_rows(const void *a, const void *b, void *key)
{
	const json_t *x = json_object_get(*(json_t *const *)a, key);
	const json_t *y = json_object_get(*(json_t *const *)b, key);
	json_int_t m = json_integer_value(x), n = json_integer_value(y);

	if (json_is_string(x) || json_is_string(y))
		return g_strcmp0(json_string_value(x), json_string_value(y));
	return !strcmp(key, "pid") || !strcmp(key, "id") ? (m > n) - (m < n) : (n > m) - (n < m);
}

void rows_sort(json_t *rows, const char *key)
{
	g_autoptr(GPtrArray) sorted = g_ptr_array_new();
	json_t *row;

	for_each_row(row, rows)
		g_ptr_array_add(sorted, json_incref(row));
	g_ptr_array_sort_with_data(sorted, compare_rows, (void *)key);
	for (unsigned int i = 0; i < sorted->len; i++)
		json_array_set_new(rows, i, sorted->pdata[i]);
}

json_t *rows_by_bytes(json_t *sums)
{
	json_t *bytes, *rows = json_array();
	const char *name;

	json_object_foreach(sums, name, bytes)
		json_array_append_new(rows, json_pack("{sssO}", "name", name, "bytes", bytes));
	rows_sort(rows, "bytes");
	return rows;
}

/* A NULL @row is the header. */
static char *format_cell(const json_t *row, const struct column *column)
{
	const json_t *value = json_object_get(row, column->key);
	int64_t number = json_integer_value(value);

	if (!value)
		return g_strdup(row ? "-" : column->title);
	switch (column->format) {
	case AS_SIZE:
		return g_strdup(text_size(MAX(number, 0)).s);
	case AS_CHANGE:
		return g_strdup(text_size_change(number).s);
	case AS_DURATION:
		return g_strdup(text_duration(number).s);
	case AS_TEXT:
		return text_printable(json_string_value(value));
	default:
		return g_strdup_printf("%" PRId64, number);
	}
}

static char *format_line(const json_t *row, const struct column *columns, const size_t *widths)
{
	GString *line = g_string_new(NULL);

	for (int i = 0; columns[i].key; i++) {
		g_autofree char *cell = format_cell(row, &columns[i]);
		int padding = widths[i] - text_width(cell), is_text = columns[i].format == AS_TEXT;

		g_string_append_printf(line, "%*s%s%*s  ", is_text ? 0 : padding, "", cell,
				       is_text ? padding : 0, "");
	}
	return g_strchomp(g_string_free(line, FALSE));
}

GPtrArray *table_format(const json_t *rows, const struct column *columns)
{
	GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
	size_t widths[MAX_COLUMNS] = { 0 };
	json_t *row;

	for (int i = 0; columns[i].key; i++) {
		widths[i] = strlen(columns[i].title);
		for_each_row(row, rows) {
			g_autofree char *cell = format_cell(row, &columns[i]);

			widths[i] = MAX(widths[i], text_width(cell));
		}
	}
	g_ptr_array_add(lines, format_line(NULL, columns, widths));
	for_each_row(row, rows)
		g_ptr_array_add(lines, format_line(row, columns, widths));
	return lines;
}

void table_print(const json_t *rows, const struct column *columns)
{
	g_autoptr(GPtrArray) lines = table_format(rows, columns);

	for (unsigned int i = 0; i < lines->len; i++)
		puts(lines->pdata[i]);
}
