/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* A heap's counters and flags, as tables that every view follows. Each ends with an empty entry. */
#ifndef EXTMEMCTL_FIGURES_H
#define EXTMEMCTL_FIGURES_H

#include "snapshot.h"

/* How several heaps' figures become one. */
enum fold { FOLD_SUM, FOLD_MAX };

struct counter {
	const char *key;	/* its member of a row */
	int attribute;
	size_t offset;		/* in struct extmem_page_stats */
	enum fold fold;
	const char *help;
};

struct heap_flag {
	uint32_t bit;
	const char *key;	/* its member of a row */
	const char *state;	/* a word for the STATE column, where the first flag wins */
	const char *meaning;	/* what top and stats say below the table; NULL for nothing */
};

extern const struct counter counters[];
extern const struct heap_flag heap_flags[];

void fold_number(json_t *row, const char *key, enum fold fold, uint64_t value);
void set_heap_flags(json_t *row, uint32_t flags);

#endif
