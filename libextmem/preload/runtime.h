/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* Finding a runtime, and arranging for its driver to start. */
#ifndef PRELOAD_RUNTIME_H
#define PRELOAD_RUNTIME_H

#include <stdbool.h>

typedef void (*runtime_finder)(void);

/* Has @find run in the constructor. It must do nothing unless the process has its runtime. */
#define RUNTIME_FINDER(find)									\
	static const runtime_finder find##_entry __attribute__((used, section("finders"))) = find

/* Runs every finder. */
void runtimes_find(void);

/* The preload's own absolute path, to be freed, or NULL. */
char *preload_path(void);

/*
 * The absolute path of a file in the folder "extmem" beside the preload, to be freed.
 * NULL if it cannot be read, or if no driver is to start.
 */
char *driver_path(const char *name);

/* Loads that file, and returns the address of one of its symbols, or NULL. */
void *driver_symbol(const char *name, const char *symbol);

/*
 * Whether @matches holds for an option that the interpreter was given, or the options cannot
 * be read. @value is the word after the option, or "". The script's own are left out.
 */
bool has_option(bool (*matches)(const char *option, const char *value));

#endif
