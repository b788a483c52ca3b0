// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/*
 * Many bindings forget to keep a wrapper reachable while they use its memory. In a program with
 * one thread that goes unnoticed, as only its own allocations collect. But a collection of ours
 * could come at any moment, and finalize a block that is still being filled.
 *
 * So we let the thread reach its next allocation, by when it has usually finished with the last,
 * and keep it there until the collector has seen its stack.
 */
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../base/util.h"
#include "parking.h"

#define PARK_NS		(20 * MSEC)
/* After so many, the next allocation probably cannot wait either. */
#define MAX_REFUSALS	4

enum { FREE, WANTED, TAKEN };

static struct {
	uint32_t place;		/* a futex */
	unsigned int refusals;	/* allocations in a row that could not wait */
	sem_t *news;
} parking;

void extmem_parking_begin(sem_t *news)
{
	STORE(parking.news, news);
	/* Pairs with the load in extmem_parking_here(). */
	__atomic_store_n(&parking.place, WANTED, __ATOMIC_RELEASE);
}

bool extmem_parking_is_awaited(void)
{
	return LOAD(parking.place) == WANTED && LOAD(parking.refusals) < MAX_REFUSALS;
}

void extmem_parking_end(void)
{
	if (__atomic_exchange_n(&parking.place, FREE, __ATOMIC_RELAXED) == TAKEN)
		syscall(SYS_futex, &parking.place, FUTEX_WAKE_PRIVATE, 1);
}

void extmem_parking_here(bool can_wait)
{
	struct timespec timeout = extmem_timespec(PARK_NS);
	unsigned int refusals = can_wait ? 0 : MIN(LOAD(parking.refusals) + 1, MAX_REFUSALS);

	STORE(parking.refusals, refusals);
	if ((!can_wait && refusals < MAX_REFUSALS) ||
	    __atomic_load_n(&parking.place, __ATOMIC_ACQUIRE) != WANTED ||
	    !__sync_bool_compare_and_swap(&parking.place, WANTED, can_wait ? TAKEN : FREE))
		return;
	sem_post(LOAD(parking.news));
	if (can_wait)
		syscall(SYS_futex, &parking.place, FUTEX_WAIT_PRIVATE, TAKEN, &timeout);
}
