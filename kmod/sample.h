/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _EXTMEM_SAMPLE_H
#define _EXTMEM_SAMPLE_H

#include <linux/types.h>

struct extmem_group;
struct extmem_heap;

void extmem_sample(struct extmem_group *domain, u64 now);
void extmem_sample_newcomer(struct extmem_heap *heap, u64 now);
bool extmem_sample_reserve(struct extmem_heap *heap, u64 bytes, u64 now);

#endif /* _EXTMEM_SAMPLE_H */
