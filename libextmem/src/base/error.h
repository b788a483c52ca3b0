/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* Telling the caller or the user that something is wrong, or missing. */
#ifndef EXTMEM_BASE_ERROR_H
#define EXTMEM_BASE_ERROR_H

#include "util.h"

PRINTF(1) void extmem_log(const char *format, ...);
/* Sets extmem_last_error(), and returns -@err. */
PRINTF(2) int extmem_fail(int err, const char *format, ...);

/* Structs that begin with their size. The caller's may be older and shorter, or newer. */
int extmem_copy_in(void *to, size_t size, const void *from);
int extmem_copy_out(void *to, const void *from, size_t size);

/* What the system can refuse. extmem carries on without it, and says so in its figures. */
enum extmem_lack {
	LACK_THREAD,
	LACK_RESIDENT,
	LACK_ROOM,
	LACK_SOCKET,
	LACK_MEMFD,
	LACK_EVENTS,
	LACK_CPU_TIMER,
	LACK_WIPE,
	LACK_RUNTIME,
};

void extmem_set_lack(enum extmem_lack lack, bool lacking);
bool extmem_lacks_any(void);
void extmem_append_lacks(char *text, size_t size);

#endif /* EXTMEM_BASE_ERROR_H */
