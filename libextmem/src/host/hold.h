/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* Keeping a thread that allocates from outrunning a virtual machine's collector. */
#ifndef EXTMEM_HOST_HOLD_H
#define EXTMEM_HOST_HOLD_H

#include "../core/heap.h"

/* The thread that asks for collections calls these two. It is never held. */
void extmem_hold_start(struct extmem_heap *heap);
void extmem_hold_served(uint64_t took_ns);

/* Whether any thread is waiting. */
bool extmem_hold_is_on(void);

/* Inside malloc(). The first says whether the second may be called. */
bool extmem_hold_is_safe(const void *caller);
void extmem_hold(const void *caller);

#endif /* EXTMEM_HOST_HOLD_H */
