/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _EXTMEM_ASK_H
#define _EXTMEM_ASK_H

#include <linux/extmem.h>

struct extmem_group;
struct extmem_heap;

void extmem_ask(struct extmem_heap *heap, enum extmem_ask ask);
void extmem_ask_urgently(struct extmem_heap *heap);
bool extmem_ask_is_answered(const struct extmem_heap *heap);
void extmem_ask_check_answer(struct extmem_heap *heap, u64 now);
void extmem_ask_if_short(struct extmem_group *domain, u64 now);

#endif /* _EXTMEM_ASK_H */
