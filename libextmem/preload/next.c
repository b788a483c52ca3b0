// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/*
 * The constructors of other libraries run before ours, and they allocate. So the search
 * is made by the first call or by our constructor, whichever comes first. Both are part
 * of the process's start, and no later allocation calls the loader.
 */
#include <dlfcn.h>
#include <errno.h>

#include "next.h"

static void *first_malloc(size_t size)
{
	return next_find() ? next.malloc(size) : NULL;
}

static void *first_realloc(void *block, size_t size)
{
	return next_find() ? next.realloc(block, size) : NULL;
}

static void first_free(void *block)
{
	if (block && next_find())
		next.free(block);
}

struct next next = { .malloc = first_malloc, .realloc = first_realloc, .free = first_free };

void *find_symbol(void *handle, const char *name)
{
	void *symbol = dlsym(handle, name);

	if (!symbol)
		dlerror();
	return symbol;
}

#define FIND(name)	(next.name = find_symbol(RTLD_NEXT, #name))

/* Before 2.34, glibc's dlsym() calls calloc(), and manages without if that fails. */
bool next_find(void)
{
	static THREAD_LOCAL volatile bool searching;

	if (searching) {
		errno = ENOMEM;
		return false;
	}
	searching = true;
	FIND(mmap);
	FIND(munmap);
	FIND(mremap);
	FIND(free);
	FIND(malloc);
	FIND(realloc);
	FIND(calloc);
	FIND(aligned_alloc);
	FIND(memalign);
	FIND(posix_memalign);
	FIND(valloc);
	__atomic_store_n(&next.found, true, __ATOMIC_RELEASE);

	/* A search that fails allocates its message. */
	FIND(mmap64);
	FIND(pvalloc);
	FIND(_dl_find_object);
	searching = false;
	return true;
}
