/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* A snapshot's rows by process, heap, type or domain, and those rows as a table of text. */
#ifndef EXTMEMCTL_VIEW_H
#define EXTMEMCTL_VIEW_H

#include "snapshot.h"

enum format { AS_NUMBER, AS_SIZE, AS_CHANGE, AS_DURATION, AS_TEXT };

struct column {
	const char *key;	/* the member of a row, and the argument of --sort */
	const char *title;
	enum format format;
};

struct view {
	const char *name;
	const char *plural;
	json_t *(*rows)(const json_t *snapshot);
	const struct column *columns;
	const struct column *live_columns;	/* for top */
};

enum { BY_PROCESS, BY_HEAP, BY_TYPE, BY_DOMAIN, NR_VIEWS };

extern const struct view views[NR_VIEWS];

/* A printable sentence for each flag that needs one, of the largest process first. */
GStrv view_notes(const json_t *snapshot);

/* --by and --sort. */
struct view_options {
	const struct view *view;
	const char *sort;
	bool live;
};

extern const struct argp view_argp;

/* Largest first, but text and ids in rising order. */
void rows_sort(json_t *rows, const char *key);
/* For an object that maps names to bytes, rows of "name" and "bytes", the largest first. */
json_t *rows_by_bytes(json_t *sums);
/* A header and then a line for each row, all printable. */
GPtrArray *table_format(const json_t *rows, const struct column *columns);
void table_print(const json_t *rows, const struct column *columns);

#endif
