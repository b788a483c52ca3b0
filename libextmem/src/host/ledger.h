/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* The line that a process appends to $EXTMEM_LEDGER as it exits. */
#ifndef EXTMEM_HOST_LEDGER_H
#define EXTMEM_HOST_LEDGER_H

#include <extmem.h>

/* Sums over every heap that this process has had. */
struct extmem_ledger {
	uint64_t heaps;
	uint64_t requests;
	uint64_t collections;
	uint64_t valve_firings;
	uint64_t valve_in_cycle;
	uint64_t violations;
	uint64_t max_poll_wait_bytes;
	uint64_t verified_polls;
};

void extmem_ledger_add(struct extmem_ledger *sums, struct extmem_heap *heap);
void extmem_ledger_write(const struct extmem_ledger *sums);

#endif /* EXTMEM_HOST_LEDGER_H */
