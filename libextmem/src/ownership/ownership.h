/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* Borrowed objects, shared stores and counted allocation, as the host sees them. */
#ifndef EXTMEM_OWNERSHIP_OWNERSHIP_H
#define EXTMEM_OWNERSHIP_OWNERSHIP_H

#include "../core/heap.h"

#define BACKOFF_LEVELS	11

TAILQ_HEAD(extmem_queue, extmem_candidate);

/* One heap's candidates, under the records' lock. fork() zeroes this with the heap's state. */
struct extmem_tracking {
	struct extmem_queue candidates[BACKOFF_LEVELS];
	struct extmem_candidate *checking;
	pthread_cond_t check_done;
	bool overflowed;
};

/* Over every record. It is taken before any lock of a heap, and no callback runs under it. */
extern pthread_mutex_t extmem_records_mutex;

static inline void extmem_records_lock(void)
{
	pthread_mutex_lock(&extmem_records_mutex);
}

static inline void extmem_records_unlock(void)
{
	pthread_mutex_unlock(&extmem_records_mutex);
}

/* track.c */
void extmem_track_init(struct extmem_tracking *tracking);
void extmem_track_check(struct extmem_state *state);
void extmem_track_drop_all(struct extmem_state *state);

/* share.c */
void extmem_share_leave(struct extmem_heap *heap);
void extmem_share_forked(void);

/* alloc.c */
void extmem_frees_drain(void);
void extmem_frees_lock(void);
void extmem_frees_unlock(void);
void extmem_frees_forked(void);

#endif /* EXTMEM_OWNERSHIP_OWNERSHIP_H */
