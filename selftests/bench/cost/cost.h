/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef COST_H
#define COST_H

#include <extmem.h>

#define FRAME_BYTES	(205 * 1024)
/* Keeps the compiler from merging one call with the next. */
#define barrier()	__asm__ volatile("" ::: "memory")

void pairs_by_symbol(struct extmem_type *type, long count);

#endif /* COST_H */
