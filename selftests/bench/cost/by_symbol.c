// SPDX-License-Identifier: GPL-2.0-only
#define EXTMEM_NO_INLINE
#include "cost.h"

void pairs_by_symbol(struct extmem_type *type, long count)
{
	struct extmem_charge charge = { 0 };

	while (count--) {
		extmem_set(&charge, type, FRAME_BYTES);
		extmem_release(&charge);
	}
}
