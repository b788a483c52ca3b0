/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* Which loaded file an address is in. That is asked inside malloc(). */
#ifndef PRELOAD_OBJECTS_H
#define PRELOAD_OBJECTS_H

#include <dlfcn.h>
#include <link.h>

/* glibc has had this since 2.35. A libgcc that was built with it expects this layout. */
#ifndef DLFO_STRUCT_HAS_EH_DBASE
struct dl_find_object {
	unsigned long long dlfo_flags;
	void *dlfo_map_start, *dlfo_map_end;
	struct link_map *dlfo_link_map;
	void *dlfo_eh_frame;
};
#endif

typedef int (*object_finder)(void *address, struct dl_find_object *result);

/* Returns _dl_find_object() or its like, or NULL if the C library has no safe way to tell. */
object_finder objects_choose_finder(void);

/* The C library's own. The linker sends a plain call to stack.c. */
typeof(dl_iterate_phdr) __real_dl_iterate_phdr;

#endif
