// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
#include <errno.h>

#include "text.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct brief text_size(uint64_t bytes)
{
	static const char *const units[] = { "B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB" };
	double value = bytes;
	struct brief text;
	size_t unit = 0;

	for (; value >= 1023.5; unit++)
		value /= 1024;
	snprintf(text.s, sizeof(text.s), "%.*f %s", unit && value < 99.95, value, units[unit]);
	return text;
}

struct brief text_size_change(int64_t bytes)
{
	struct brief text;

	snprintf(text.s, sizeof(text.s), "%s%.16s", bytes < 0 ? "-" : bytes ? "+" : "",
		 text_size(bytes < 0 ? -(uint64_t)bytes : (uint64_t)bytes).s);
	return text;
}

struct brief text_duration(uint64_t ns)
{
	double seconds = ns / 1e9;
	struct brief text;

	if (!ns)
		snprintf(text.s, sizeof(text.s), "0 s");
	else if (seconds < 1)
		snprintf(text.s, sizeof(text.s), "%.3g ms", MIN(MAX(seconds * 1e3, 0.001), 999));
	else if (seconds < 120)
		snprintf(text.s, sizeof(text.s), "%.3g s", seconds);
	else if (seconds < 7200)
		snprintf(text.s, sizeof(text.s), "%.3g min", seconds / 60);
	else
		snprintf(text.s, sizeof(text.s), "%.1f h", seconds / 3600);
	return text;
}

char *text_printable(const char *text)
{
	g_autofree char *valid = g_utf8_make_valid(text, -1);
	GString *out = g_string_new(NULL);

	for (const char *p = valid; *p; p = g_utf8_next_char(p)) {
		gunichar c = g_utf8_get_char(p);

		/* GLib counts the line and paragraph separators as printing. */
		if (g_unichar_isprint(c) && c != 0x2028 && c != 0x2029)
			g_string_append_unichar(out, c);
		else if (c < 0x80)
			g_string_append_printf(out, "\\x%02x", c);
		else
			g_string_append_printf(out, "\\u{%x}", c);
	}
	return g_string_free(out, FALSE);
}

char *text_vformat(const char *format, va_list args)
{
	g_autofree char *text = g_strdup_vprintf(format, args);

	return text_printable(text);
}

static size_t char_width(const char *p)
{
	gunichar c = g_utf8_get_char(p);

	return g_unichar_iszerowidth(c) ? 0 : 1 + g_unichar_iswide(c);
}

size_t text_width(const char *text)
{
	size_t width = 0;

	for (; *text; text = g_utf8_next_char(text))
		width += char_width(text);
	return width;
}

void text_clip(char *text, size_t width)
{
	for (; *text && char_width(text) <= width; text = g_utf8_next_char(text))
		width -= char_width(text);
	*text = '\0';
}

static bool read_line(struct lines *lines)
{
	GString *text = g_string_truncate(lines->text, 0);
	int c;

	lines->number++;
	while ((c = getc_unlocked(lines->file)) != EOF && c != '\n') {
		if (text->len == lines->max_length) {
			lines->error = g_strdup_printf("line %lu: it is longer than %s",
						       lines->number, text_size(text->len).s);
			return false;
		}
		g_string_append_c(text, c);
	}
	if (ferror(lines->file)) {
		lines->error = g_strdup(strerror(errno));
		return false;
	}
	lines->whole = c == '\n';
	return lines->whole || text->len;
}

bool lines_next(struct lines *lines)
{
	GString *text;

	if (!lines->text)
		lines->text = g_string_new(NULL);
	text = lines->text;

	while (read_line(lines)) {
		if (g_str_has_prefix(text->str, BYTE_ORDER_MARK))
			g_string_erase(text, 0, strlen(BYTE_ORDER_MARK));
		while (text->len && g_ascii_isspace(text->str[text->len - 1]))
			g_string_truncate(text, text->len - 1);
		g_string_erase(text, 0, strspn(text->str, " \t"));
		if (text->len)
			return true;
	}
	return false;
}

void lines_clear(struct lines *lines)
{
	if (lines->text)
		g_string_free(lines->text, TRUE);
	g_free(lines->error);
}
