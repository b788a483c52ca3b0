/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/*
 * A charge with no slot and a word that is not zero points to a record, which
 * has a plain charge of its own. The library never writes to a wrapper's charge
 * behind its back, so a collector is free to move it.
 */
#ifndef EXTMEM_RECORD_H
#define EXTMEM_RECORD_H

#include <pthread.h>

#include <extmem.h>

struct extmem_state;

/* In the low bits of the word. */
enum extmem_record_kind { RECORD_TRACKED, RECORD_VIEW, RECORD_SHARED, RECORD_KINDS = 4 };

static inline bool extmem_has_record(const struct extmem_charge *charge)
{
	return !charge->slot && charge->word;
}

static inline enum extmem_record_kind extmem_record_kind(const struct extmem_charge *charge)
{
	return charge->word % RECORD_KINDS;
}

static inline void *extmem_record(const struct extmem_charge *charge)
{
	return (void *)(uintptr_t)(charge->word - extmem_record_kind(charge));
}

/* The outermost lock, over every record. No callback runs under it. */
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
void extmem_track_release(const struct extmem_charge *charge);
uint64_t extmem_track_get(const struct extmem_charge *charge);
int extmem_track_move(const struct extmem_charge *charge, struct extmem_type *type);
void extmem_track_check(struct extmem_state *state);
void extmem_track_drop_all(struct extmem_state *state);

/* share.c */
void extmem_share_release(const struct extmem_charge *charge);
uint64_t extmem_share_get(const struct extmem_charge *charge);
const void *extmem_share_store(const struct extmem_charge *charge);
void extmem_share_leave(struct extmem_heap *heap);
void extmem_records_forked(void);

/* What tells one shared or viewed buffer from another; NULL for any other charge. */
const void *extmem_charge_store(const struct extmem_charge *charge);

#endif /* EXTMEM_RECORD_H */
