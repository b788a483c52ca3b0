/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* Which library an allocation belongs to. */
#ifndef PRELOAD_LIBRARIES_H
#define PRELOAD_LIBRARIES_H

#include <extmem/samples.h>

#include "compiler.h"

extern struct extmem_library libraries[EXTMEM_MAX_LIBRARIES] HIDDEN;

/* Returns an index into the table. It takes no lock, and does not allocate. */
uint8_t libraries_choose_owner(const uintptr_t *frames, int depth, bool mapping);

/* In the constructor. */
void libraries_find_runtimes(void);
/* Adds flags of enum extmem_library_flags to the library that holds @code. */
void libraries_mark(const void *code, uint8_t flags);

#endif
