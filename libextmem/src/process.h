/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
#ifndef EXTMEM_PROCESS_H
#define EXTMEM_PROCESS_H

#include <extmem.h>

/* Sums over every heap that this process has had. */
struct extmem_sums {
	uint64_t heaps;
	uint64_t requests;
	uint64_t collections;
	uint64_t valve_firings;
	uint64_t valve_in_cycle;
	uint64_t violations;
	uint64_t max_poll_wait_bytes;
	uint64_t verified_polls;
};

/* The innermost lock. It covers the list of heaps, their types, and making their states. */
void extmem_process_lock(void);
void extmem_process_unlock(void);

void extmem_process_add(struct extmem_heap *heap);
void extmem_process_remove(struct extmem_heap *heap);
uint64_t extmem_process_bytes(void);

void extmem_ledger_write(const struct extmem_sums *sums);

#endif /* EXTMEM_PROCESS_H */
