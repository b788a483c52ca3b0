/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* The preload's figures. They can be read once extmem_has_preload() has said so. */
#ifndef EXTMEM_HOST_SAMPLES_H
#define EXTMEM_HOST_SAMPLES_H

#include <extmem/preload.h>

#include "../base/util.h"

#pragma weak extmem_preload

static inline bool extmem_has_preload(void)
{
	return &extmem_preload && extmem_preload.size >= sizeof(extmem_preload);
}

static inline uint64_t extmem_samples_live(void)
{
	int64_t live = LOAD(extmem_preload.live);

	return MAX(live, 0);
}

static inline void extmem_samples_new_era(void)
{
	ATOMIC_ADD(extmem_preload.era, 1);
	STORE(extmem_preload.recent, 0);
}

static inline uint64_t extmem_samples_recent(void)
{
	int64_t recent = LOAD(extmem_preload.recent);

	return MAX(recent, 0);
}

/* What is left from before the era. It falls as finalizers run, whatever else is allocated. */
static inline uint64_t extmem_samples_old(void)
{
	return minus(extmem_samples_live(), extmem_samples_recent());
}

#endif /* EXTMEM_HOST_SAMPLES_H */
