/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* A recording: JSON Lines, as the manual describes them. */
#ifndef EXTMEMCTL_RECORDING_H
#define EXTMEMCTL_RECORDING_H

#include "snapshot.h"

#define RECORDING_FORMAT	"extmem-recording"
#define RECORDING_VERSION	1
#define RECORDING_MAX_LINE	(4 << 20)

struct recording {
	const char *name;
	json_t *header;
	json_t *samples;
	json_t *kills;
	json_t *end;	/* NULL if it was cut short */
};

/* Returns NULL, or what is wrong, which the caller frees. Clear @recording in either case. */
char *recording_read(FILE *file, struct recording *recording);
void recording_clear(struct recording *recording);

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
void put_html(GString *out, const char *text);

#endif
