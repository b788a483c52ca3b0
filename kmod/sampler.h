/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _EXTMEM_SAMPLER_H
#define _EXTMEM_SAMPLER_H

#include "net.h"

struct extmem_heap;

struct extmem_sampler_stats {
	u64 samples;
	u64 sample_ns;		/* spent in all of them, and in measuring */
	u64 interval_ns;	/* the shortest of any domain; 0 if there is no heap */
	struct extmem_hold_stats holds;
};

/* Under extmem_lock. */
void extmem_sampler_welcome(struct extmem_heap *heap);
long extmem_sampler_demand(struct extmem_heap *heap, u64 since);
bool extmem_sampler_reserve(struct extmem_heap *heap, u64 bytes);

void extmem_sampler_tend_episodes(void);
void extmem_sampler_stats(struct extmem_sampler_stats *stats);

int extmem_sampler_init(void);
void extmem_sampler_exit(void);

#endif /* _EXTMEM_SAMPLER_H */
