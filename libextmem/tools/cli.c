// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "cli.h"
#include "text.h"

static G_GNUC_PRINTF(1, 0) void vcomplain(const char *format, va_list args)
{
	g_autofree char *printable = text_vformat(format, args);

	fflush(stdout);
	fprintf(stderr, "extmemctl: %s\n", printable);
}

void complain(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vcomplain(format, args);
	va_end(args);
}

void die(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vcomplain(format, args);
	va_end(args);
	exit(STATUS_ERROR);
}

uint64_t parse_count(struct argp_state *state, const char *what, const char *text,
		     uint64_t min, uint64_t max)
{
	g_autofree char *digits = g_strstrip(g_strdup(text));
	guint64 value = 0;

	if (!g_ascii_string_to_unsigned(digits, 10, min, max, &value, NULL))
		argp_error(state, "%s takes a whole number from %" PRIu64 " to %" PRIu64
			   ", not '%s'", what, min, max, text_printable(text));
	return value;
}

int64_t parse_duration_us(struct argp_state *state, const char *what, const char *text)
{
	static const struct {
		const char *name;
		double us;
	} units[] = {
		{ "", 1e6 }, { "ms", 1e3 }, { "s", 1e6 }, { "sec", 1e6 },
		{ "m", 60e6 }, { "min", 60e6 }, { "h", 3600e6 }, { "d", 86400e6 },
	};
	g_autofree char *copy = g_strdup(text);
	char *unit;
	double number = g_ascii_strtod(copy, &unit);

	g_strstrip(unit);
	for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
		double us = number * units[i].us;

		if (!g_ascii_strcasecmp(unit, units[i].name) && us >= 1e4 && us <= 365 * 86400e6)
			return us;
	}
	argp_error(state, "%s takes a time from 10ms to 365d, such as 250ms, 1.5s or 10m, not '%s'",
		   what, text_printable(text));
	return 0;
}

FILE *open_input(const char *path)
{
	FILE *file = strcmp(path, "-") ? fopen(path, "re") : stdin;

	if (!file)
		die("cannot open %s: %s", path, strerror(errno));
	return file;
}

/* A regular file is replaced whole, so that its reader never sees half of it. */
void write_output(const char *path, const GString *text)
{
	g_autoptr(GError) error = NULL;
	struct stat st;
	FILE *file;

	if (!strcmp(path, "-")) {
		fwrite(text->str, 1, text->len, stdout);
	} else if (lstat(path, &st) || S_ISREG(st.st_mode)) {
		if (!g_file_set_contents(path, text->str, text->len, &error))
			die("cannot write %s: %s", path, error->message);
	} else {
		file = fopen(path, "we");
		if (!file || fwrite(text->str, 1, text->len, file) != text->len || fclose(file))
			die("cannot write %s: %s", path, strerror(errno));
	}
}
