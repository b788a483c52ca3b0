/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* A line of the file that EXTMEM_LEDGER names. */
#ifndef EXTMEMCTL_LEDGER_H
#define EXTMEMCTL_LEDGER_H

#include <stdint.h>

#include <glib.h>

#define LEDGER_VERSION		1
#define LEDGER_MAX_LINE		4096

enum ledger_field {
	LEDGER_PID,
	LEDGER_HEAPS,
	LEDGER_REQUESTS,
	LEDGER_COLLECTIONS,
	LEDGER_VALVE_FIRINGS,
	LEDGER_VALVE_IN_CYCLE,
	LEDGER_VIOLATIONS,
	LEDGER_MAX_POLL_WAIT_BYTES,
	LEDGER_VERIFIED_POLLS,

	NR_LEDGER_FIELDS
};

struct ledger_entry {
	uint64_t value[NR_LEDGER_FIELDS];
	char comm[65];		/* still escaped */
};

/* Returns NULL, or what is wrong with the line, which the caller frees. */
char *ledger_parse(const GString *line, struct ledger_entry *entry);

#endif
