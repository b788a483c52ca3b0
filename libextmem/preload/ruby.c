// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/* Allocations ask the driver whether Ruby is ready. Unlike RUBYOPT, no program can see that. */
#include <dlfcn.h>
#include <string.h>

#include "next.h"
#include "runtime.h"
#include "sampler.h"

/* Ruby 3.1 */
#define OLDEST_VERSION	301

static void ruby_find(void)
{
	const int *version = find_symbol(RTLD_DEFAULT, "ruby_api_version");
	const char *engine = version ? find_symbol(RTLD_DEFAULT, "ruby_engine") : NULL;
	sampler_poller start;

	if (!engine || strcmp(engine, "ruby") != 0)
		return;
	if (version[0] * 100 + version[1] < OLDEST_VERSION)
		return;
	/* There is one poller. In a program that links both, as an editor may, it is Python's. */
	if (find_symbol(RTLD_DEFAULT, "Py_Version"))
		return;
	start = driver_symbol("ruby.so", "extmem_ruby_start");
	if (start)
		sampler_poll_until(start);
}
RUNTIME_FINDER(ruby_find);
