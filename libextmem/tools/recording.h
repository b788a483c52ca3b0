/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* A recording: JSON Lines, as the manual describes them. */
#ifndef EXTMEMCTL_RECORDING_H
#define EXTMEMCTL_RECORDING_H

#include "snapshot.h"

#define RECORDING_FORMAT	"extmem-recording"
#define RECORDING_VERSION	1
#define RECORDING_MAX_LINE	(4 << 20)

#define RECORDING_UNKNOWN	UINT64_MAX

/* Events to draw. When there are too many, each step of time keeps the one with the most bytes. */
struct series {
	json_t *events;
	uint64_t step_ms;
};

/* What a report needs of a recording. Its size has a bound, however long that is. */
struct recording {
	const char *name;
	json_t *header;
	json_t *end;		/* NULL if it was cut short */

	struct series samples;
	json_t *peaks;		/* the highest of each figure that any sample had */
	json_t *type_peaks;	/* likewise by type, for those that rose above @types_cut */
	uint64_t types_cut;

	uint64_t nr_kills;
	json_t *kills;		/* the first ones */
	struct series kill_marks;

	/*
	 * The largest processes: rows of "pid", "ms", "comm", "bytes", "libraries", which maps
	 * names to bytes, and "stacks", each with "bytes" and a "path" of names from its library.
	 */
	json_t *held;
	bool held_is_partial;
};

static inline bool is_count(const json_t *value)
{
	return json_is_integer(value) && json_integer_value(value) >= 0;
}

/* A name from a recording, cut to a length that can be kept. */
static inline json_t *new_name(const char *text)
{
	return new_text(text, 256);
}

/* Returns NULL, or what is wrong, which the caller frees. Clear @recording in either case. */
char *recording_read(FILE *file, struct recording *recording);
void recording_clear(struct recording *recording);
/* Exact, or RECORDING_UNKNOWN for a type that was dropped for thousands of larger ones. */
uint64_t recording_type_peak(const struct recording *recording, const char *name);

/* recording_held.c: takes a "held" event, and returns NULL or what is wrong with it. */
const char *recording_take_held(struct recording *recording, const json_t *event);

/* chart.c */

#define CHART_TYPES	7

/* What the charts of one page have in common, so that they can be compared. */
struct scale {
	uint64_t ms;
	uint64_t bytes;
	json_t *types;	/* rows of "name" and peak "bytes", the largest first */
};

void scale_init(struct scale *scale, const struct recording *recordings, int count);
void chart_draw(GString *out, const struct recording *recording, const struct scale *scale);
/* Returns NULL for a type with no band of its own. */
const char *chart_colour(const struct scale *scale, const char *type);
void put_html(GString *out, const char *text);

/* flame.c: draws nothing if the recording does not say what was held. */
void flame_draw(GString *out, const struct recording *recording, const struct scale *scale);

#endif
