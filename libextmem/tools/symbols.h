/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* Names for the code addresses of another process. */
#ifndef EXTMEMCTL_SYMBOLS_H
#define EXTMEMCTL_SYMBOLS_H

#include "target.h"

struct symbols;

/* Its strings are valid UTF-8, and last as long as the symbols. */
struct place {
	uint64_t address;
	const char *function;	/* demangled; or the file's name and an offset in it */
	const char *module;	/* that file's name */
	const char *path;
};

struct symbols *symbols_new(void);
/* Before any lookup, and with each newer reading of the same process. */
void symbols_follow(struct symbols *symbols, const struct target *target);
void symbols_free(struct symbols *symbols);
/* @address is a return address. */
const struct place *symbols_find(struct symbols *symbols, uint64_t address);

#endif
