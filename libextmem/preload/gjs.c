// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/* gjs has no hook for its start, so allocations ask the driver whether there is a context. */
#include <dlfcn.h>

#include "next.h"
#include "runtime.h"
#include "sampler.h"

static void gjs_find(void)
{
	sampler_poller start = NULL;

	if (find_symbol(RTLD_DEFAULT, "gjs_context_gc"))
		start = driver_symbol("gjs.so", "extmem_gjs_start");
	if (start)
		sampler_poll_until(start);
}
RUNTIME_FINDER(gjs_find);
