/* SPDX-License-Identifier: GPL-2.0-only */
/* The native half of every subject. It knows no runtime, and extmem only for "stats". */
#ifndef NATIVE_H
#define NATIVE_H

#include <stdbool.h>

#pragma GCC visibility push(default)

/* A block is 2 MiB from malloc(), with every page written. A canary reports when it is freed. */
struct block *block_new(bool canary);
void block_free(struct block *block);

/* Prints @word, the pid, and how many blocks were made, freed, and freed on a wrong thread. */
void native_report(const char *word);

/*
 * Obeys "close FD", "dup2 FROM TO", "exec PROGRAM ARGUMENT", "fork" and "stats KEY". After
 * "linger", a block takes four times as long to free as to make. "hoard N" makes N blocks
 * under a lock that block_free() needs, and then frees them.
 */
void native_obey(const char *line);

#pragma GCC visibility pop

#endif /* NATIVE_H */
