// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/* Libraries that carry their own allocator get their memory here. */
#undef _FILE_OFFSET_BITS
#undef _TIME_BITS
#include <stdarg.h>
#include <sys/mman.h>

#include <extmem/preload.h>

#include "mappings.h"
#include "next.h"
#include "sampler.h"

/* musl makes it a macro. */
#undef mmap64

static void *note(void *address, size_t length, int prot, int flags, const void *caller)
{
	typeof(extmem_preload.maps) maps = __atomic_load_n(&extmem_preload.maps, __ATOMIC_ACQUIRE);

	if (address == MAP_FAILED || !(flags & MAP_ANONYMOUS))
		return address;
	mappings_add(address, length, flags & MAP_FIXED, caller);
	if (maps)
		maps(caller, length, prot, flags);
	if (prot & PROT_WRITE) {
		live_note_mapping(length);
		/* Behind another allocator, this is all that the preload sees of a program. */
		sampler_poll();
	}
	return address;
}

EXPORTED void *mmap(void *addr, size_t len, int prot, int flags, int fd, off_t offset)
{
	if (!next_is_ready())
		return MAP_FAILED;
	return note(next.mmap(addr, len, prot, flags, fd, offset), len, prot, flags, CALLER);
}

EXPORTED void *mmap64(void *addr, size_t len, int prot, int flags, int fd, int64_t offset)
{
	if (!next_is_ready() || !next.mmap64)
		return mmap(addr, len, prot, flags, fd, offset);
	return note(next.mmap64(addr, len, prot, flags, fd, offset), len, prot, flags, CALLER);
}

/* A range is forgotten first, since another thread may be given it as soon as it is free. */
EXPORTED int munmap(void *addr, size_t len)
{
	if (!next_is_ready())
		return -1;
	mappings_forget(addr, len);
	return next.munmap(addr, len);
}

EXPORTED void *mremap(void *addr, size_t old_len, size_t new_len, int flags, ...)
{
	void *target = NULL, *moved;
	va_list rest;
	bool known;

	if (!next_is_ready())
		return MAP_FAILED;
	va_start(rest, flags);
	if (flags & ~MREMAP_MAYMOVE)
		target = va_arg(rest, void *);
	va_end(rest);
	known = mappings_forget(addr, old_len);
	moved = next.mremap(addr, old_len, new_len, flags, target);
	if (known && moved == MAP_FAILED)
		mappings_add(addr, old_len, true, CALLER);
	else if (known)
		mappings_add(moved, new_len, flags & MREMAP_FIXED, CALLER);
	return moved;
}
