/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _EXTMEM_SAMPLER_H
#define _EXTMEM_SAMPLER_H

#include <linux/types.h>

struct extmem_heap;

struct extmem_sampler_stats {
	u64 samples;
	u64 sample_ns;		/* spent in all of them */
	u64 interval_ns;	/* until the next; 0 if there is no heap */
};

void extmem_sampler_welcome(struct extmem_heap *heap);
int extmem_sampler_refresh(bool wait);
void extmem_sampler_stats(struct extmem_sampler_stats *stats);

int extmem_sampler_init(void);
void extmem_sampler_exit(void);

#endif /* _EXTMEM_SAMPLER_H */
