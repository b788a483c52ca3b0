/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* Names and numbers as people read them, and the lines of a stored file. */
#ifndef EXTMEMCTL_TEXT_H
#define EXTMEMCTL_TEXT_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include <glib.h>

/* Returned by value, so that several can be arguments of one printf(). */
struct brief {
	char s[32];
};

struct brief text_size(uint64_t bytes);
struct brief text_size_change(int64_t bytes);
struct brief text_duration(uint64_t ns);

/* A copy of any bytes with nothing in it that a terminal would act on. */
char *text_printable(const char *text);
/* The same of what the format gives. */
char *text_vformat(const char *format, va_list args) G_GNUC_PRINTF(1, 0);
/* The columns that printable text takes. */
size_t text_width(const char *text);
/* Shortens printable text in place to at most @width columns. */
void text_clip(char *text, size_t width);

static inline const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

/* Figures stop at what a signed 64-bit reader of our JSON can hold. */
static inline uint64_t sum(uint64_t a, uint64_t b)
{
	return a > INT64_MAX || b > INT64_MAX - a ? INT64_MAX : a + b;
}

struct lines {
	FILE *file;
	size_t max_length;
	GString *text;		/* the line, without white space around it */
	unsigned long number;
	bool whole;		/* it ended with a newline */
	char *error;		/* why reading stopped early */
};

/* Advances to the next line that is not blank. */
bool lines_next(struct lines *lines);
void lines_clear(struct lines *lines);

#endif
