// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/* A driver's way to put a line of script on the preload's samples. */
#include <extmem/driver.h>

#include "samples.h"

void extmem_driver_locates(bool (*locate)(struct extmem_line *line))
{
	/* Pairs with the preload's load. */
	if (extmem_has_preload())
		__atomic_store_n(&extmem_preload.locate, locate, __ATOMIC_RELEASE);
}

void extmem_driver_give_line(void (*find)(struct extmem_line *line))
{
	if (extmem_has_preload())
		extmem_preload.give_line(find);
}
