/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _EXTMEM_ASK_H
#define _EXTMEM_ASK_H

#include <linux/extmem.h>

struct extmem_heap;

void extmem_ask(struct extmem_heap *heap, enum extmem_ask ask);
void extmem_ask_where_short(u64 now);

#endif /* _EXTMEM_ASK_H */
