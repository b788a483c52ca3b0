// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/* Nothing outside a Go program can reach its collector. The package "extmem" calls this. */
#include <stdint.h>

#include "compiler.h"
#include "libraries.h"
#include "runtime.h"

EXPORTED void extmem_preload_start_go(int (*collect)(int may_override, int give_back),
				      uint64_t (*collections)(void))
{
	typeof(extmem_preload_start_go) *start = driver_symbol("go.so", "extmem_go_start");

	libraries_mark(collect, EXTMEM_LIBRARY_MAPS_HEAP);
	if (start)
		start(collect, collections);
}
