/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* What each owner holds, by call stack, as JSON. Documentation/leaks.rst lists its members. */
#ifndef EXTMEMCTL_PROFILE_H
#define EXTMEMCTL_PROFILE_H

#include "holdings.h"
#include "snapshot.h"
#include "symbols.h"

json_t *profile_make(const struct holdings *holdings, struct symbols *symbols);
/* The runtime's heap and the libraries, the largest first. */
json_t *profile_owners(const json_t *profile);

/* pprof.c */
void pprof_write(const char *path, const json_t *profile);

#endif
