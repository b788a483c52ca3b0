/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _EXTMEM_CALL_H
#define _EXTMEM_CALL_H

/* Each has a worker of its own, so that no number of readers delays a heap. */
enum extmem_lane {
	EXTMEM_LANE_CHANGE,
	EXTMEM_LANE_READ,

	__EXTMEM_LANE_COUNT
};

long extmem_call(enum extmem_lane lane, long (*function)(void *arg), void *arg);

int extmem_call_init(void);
void extmem_call_exit(void);

#endif /* _EXTMEM_CALL_H */
