/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _EXTMEM_ROOM_H
#define _EXTMEM_ROOM_H

#include <linux/types.h>

struct mem_cgroup;

struct extmem_room {
	u64 limit;	/* 0 if there is none; the rest is then not measured */
	u64 usage;
	u64 cache;
	u64 room;
};

void extmem_room_measure(struct mem_cgroup *memcg, struct extmem_room *room);

#endif /* _EXTMEM_ROOM_H */
