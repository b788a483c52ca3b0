/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* The anonymous mappings that exist, and who made each. None of this takes a lock. */
#ifndef PRELOAD_MAPPINGS_H
#define PRELOAD_MAPPINGS_H

#include <stddef.h>

#include <extmem/samples.h>

#include "compiler.h"

extern uint64_t mappings[EXTMEM_MAX_MAPPINGS] HIDDEN;

/* A @fixed mapping inside an earlier one stays with that one's owner. */
void mappings_add(const void *address, size_t length, bool fixed, const void *caller);
/* Returns whether any of it was known. */
bool mappings_forget(const void *address, size_t length);

#endif
