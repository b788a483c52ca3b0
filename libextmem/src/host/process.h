/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* What belongs to the whole process: its list of heaps, fork, and exit. */
#ifndef EXTMEM_HOST_PROCESS_H
#define EXTMEM_HOST_PROCESS_H

#include <extmem.h>

void extmem_process_add(struct extmem_heap *heap);
void extmem_process_remove(struct extmem_heap *heap);
/* Changes in a forked child. */
unsigned int extmem_process_generation(void);

/* Over giving a child's heap its own state. It is taken after the records' lock. */
void extmem_revival_lock(void);
void extmem_revival_unlock(void);

#endif /* EXTMEM_HOST_PROCESS_H */
