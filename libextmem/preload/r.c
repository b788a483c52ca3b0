// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/* R calls a hook while it evaluates, and the driver can set that before R has started. */
#include <dlfcn.h>

#include "next.h"
#include "runtime.h"

static void r_find(void)
{
	void (*start)(void) = NULL;

	if (find_symbol(RTLD_DEFAULT, "R_PolledEvents"))
		start = driver_symbol("r.so", "extmem_r_start");
	if (start)
		start();
}
RUNTIME_FINDER(r_find);
