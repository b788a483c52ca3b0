/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _EXTMEM_TABLE_H
#define _EXTMEM_TABLE_H

#include "counters.h"
#include "reader.h"

struct extmem_column {
	const char *name;	/* in /proc; NULL after the last column */
	int attr;		/* in netlink, and in a row's figures */
};

#define EXTMEM_COLUMN(name, attr)		{ #name, EXTMEM_A_##attr }
#define EXTMEM_COUNTER_COLUMN(member, attr, ...)	EXTMEM_COLUMN(member, attr),

/* What /proc and netlink both show. */
struct extmem_table {
	/*
	 * Fills the reader's row from the first visible entry whose index is from
	 * *index to @last, and moves *index there. An entry keeps its index, so a
	 * walk meets once each entry that exists throughout.
	 */
	bool (*find)(struct extmem_reader *reader, unsigned long *index, unsigned long last);
	const struct extmem_column *columns;
	bool has_types;
};

extern const struct extmem_table extmem_heap_table;
extern const struct extmem_table extmem_process_table;
extern const struct extmem_table extmem_domain_table;
extern const struct extmem_table extmem_ended_table;

#endif /* _EXTMEM_TABLE_H */
