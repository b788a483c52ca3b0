// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/* The inline fast paths as real symbols, for callers that cannot use a C header. */
#define EXTMEM_NO_INLINE
#define EXTMEM_DEFINE_FAST
#include <extmem.h>

const struct extmem_api *extmem_api(void)
{
	static const struct extmem_api api = {
		.size = sizeof(api),
		.type = extmem_type,
		.set = extmem_set,
		.get = extmem_get,
		.release = extmem_release,
		.adjust = extmem_adjust,
		.own = extmem_own,
		.track = extmem_track,
		.view = extmem_view,
		.share = extmem_share,
		.heap_ref = extmem_heap_ref,
		.heap_unref = extmem_heap_unref,
	};

	return &api;
}
