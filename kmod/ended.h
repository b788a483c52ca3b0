/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _EXTMEM_ENDED_H
#define _EXTMEM_ENDED_H

#include "reader.h"

void extmem_ended_add(const struct extmem_heap *heap);
bool extmem_ended_find(struct extmem_reader *reader, unsigned long *index, unsigned long last);
void extmem_ended_exit(void);

#endif /* _EXTMEM_ENDED_H */
