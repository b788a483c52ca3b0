// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
#include <extmem.h>

#include "util.h"

const char *extmem_mode_name(enum extmem_mode mode)
{
	static const char *const names[] = { "module", "alone", "observe", "off" };

	return mode < ARRAY_SIZE(names) ? names[mode] : "unknown";
}

const char *extmem_reason_name(enum extmem_reason reason)
{
	static const char *const names[] = { "growth", "parked", "seed", "ceiling", "budget",
					     "reserve", "pressure", "systemd", "operator" };

	return reason < ARRAY_SIZE(names) ? names[reason] : "unknown";
}
