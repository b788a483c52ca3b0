/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* When and where a sample was allocated. */
#ifndef PRELOAD_ORIGIN_H
#define PRELOAD_ORIGIN_H

#include <extmem/preload.h>

/* In the constructor. */
void origin_start(void);

/* The sample has its weight already. This keeps errno. */
void origin_note(struct extmem_sample *sample, const void *caller);
void origin_give_line(void (*find)(struct extmem_line *line));

#endif
