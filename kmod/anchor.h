/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _EXTMEM_ANCHOR_H
#define _EXTMEM_ANCHOR_H

#include <linux/shrinker.h>

struct extmem_anchor;

struct extmem_anchor *extmem_anchor_create(struct mem_cgroup *memcg);
void extmem_anchor_destroy(struct extmem_anchor *anchor);

int extmem_anchor_init(unsigned long (*scan)(struct shrinker *, struct shrink_control *));
void extmem_anchor_exit(void);

#endif /* _EXTMEM_ANCHOR_H */
