// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/* What happens as the preload is loaded, in every process. */
#include <dlfcn.h>
#include <errno.h>

#include <extmem/preload.h>

#include "libraries.h"
#include "live.h"
#include "new.h"
#include "next.h"
#include "origin.h"
#include "runtime.h"
#include "stack.h"

typedef void (*fork_handler)(void);

/*
 * glibc's pthread_atfork() is a stub in the caller, which calls this function of the LSB.
 * To need it would keep a child that uses musl from starting.
 */
int __register_atfork(fork_handler prepare, fork_handler parent, fork_handler child, void *object)
	__attribute__((weak));

static void call_in_forked_child(fork_handler handler)
{
	int (*atfork)(fork_handler prepare, fork_handler parent, fork_handler child);

	if (__register_atfork) {
		__register_atfork(NULL, NULL, handler, NULL);
		return;
	}
	atfork = find_symbol(RTLD_DEFAULT, "pthread_atfork");
	if (atfork)
		atfork(NULL, NULL, handler);
}

/*
 * A shared AddressSanitizer refuses to start unless it is the first library, lest another
 * take its calls. We pass every call on to it. It asks for this before any constructor runs.
 */
EXPORTED const char *__asan_default_options(void)
{
	return "verify_asan_link_order=0";
}

__attribute__((constructor)) static void start(void)
{
	int saved_errno = errno;

	next_is_ready();
	extmem_preload.allocator = next.malloc;
	libraries_find_runtimes();
	stack_start();
	origin_start();
	operators_find();
	call_in_forked_child(live_after_fork);
	runtimes_find();
	errno = saved_errno;
}
