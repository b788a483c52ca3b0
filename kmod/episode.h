/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _EXTMEM_EPISODE_H
#define _EXTMEM_EPISODE_H

#include <linux/types.h>

struct extmem_group;

void extmem_episode_prepare(struct extmem_group *group, u64 now);
void extmem_episode_judge(struct extmem_group *domain, u64 now);

#endif /* _EXTMEM_EPISODE_H */
