/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* Having a virtual machine's collection begin while the allocating thread is in malloc(). */
#ifndef EXTMEM_HOST_PARKING_H
#define EXTMEM_HOST_PARKING_H

#include <semaphore.h>
#include <stdbool.h>

/* For the thread that asks for collections. @news is posted when there is no more to wait for. */
void extmem_parking_begin(sem_t *news);
bool extmem_parking_is_awaited(void);
void extmem_parking_end(void);

/* Inside malloc(), for the program's memory. */
void extmem_parking_here(bool can_wait);

#endif /* EXTMEM_HOST_PARKING_H */
