/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* The allocator that the program would have used without the preload. */
#ifndef PRELOAD_NEXT_H
#define PRELOAD_NEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "compiler.h"

struct dl_find_object;

struct next {
	/* These three may be called at any time. */
	void *(*malloc)(size_t size);
	void *(*realloc)(void *block, size_t size);
	void (*free)(void *block);

	/* These need next_is_ready() first. */
	void *(*calloc)(size_t count, size_t size);
	void *(*aligned_alloc)(size_t alignment, size_t size);
	void *(*memalign)(size_t alignment, size_t size);
	int (*posix_memalign)(void **block, size_t alignment, size_t size);
	void *(*valloc)(size_t size);
	void *(*mmap)(void *address, size_t length, int prot, int flags, int fd, off_t offset);
	int (*munmap)(void *address, size_t length);
	void *(*mremap)(void *address, size_t old_length, size_t length, int flags, ...);

	/* So do these, which are NULL where the C library lacks them. */
	void *(*pvalloc)(size_t size);
	void *(*mmap64)(void *address, size_t length, int prot, int flags, int fd, int64_t offset);
	int (*_dl_find_object)(void *address, struct dl_find_object *result);

	bool found;
};

extern struct next next HIDDEN;

bool next_find(void);

/* False, with ENOMEM, only in a call that the search itself makes. */
static inline bool next_is_ready(void)
{
	return __atomic_load_n(&next.found, __ATOMIC_ACQUIRE) || next_find();
}

/* As dlsym(), but a missing symbol leaves nothing for the program's dlerror(). */
void *find_symbol(void *handle, const char *name);

#endif
