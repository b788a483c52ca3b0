// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/*
 * Threads go on allocating while a collection is asked for and while its finalizers run, and
 * several can be faster than the one that frees. So near a limit, or well past the headroom,
 * a thread waits in malloc() for the collection to end. With a headroom of 16 MiB it waits
 * at 64, and with one of 128 at 208.
 *
 * It may have a lock that a finalizer needs, or be where the collector cannot start. So the
 * wait has a deadline, and a library that misses it is never held again.
 */
#include <limits.h>
#include <linux/futex.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../base/settings.h"
#include "../core/state.h"
#include "../meter/meter.h"
#include "code.h"
#include "hold.h"
#include "samples.h"
#include "service.h"

/* Past a large headroom, three more would be too much. */
#define MAX_OVERRUN	(80 * MiB)
/* The deadline is this, and twice what the last collection took. */
#define PATIENCE_NS	(SEC / 2)
/* Nothing is known of the first, for which the machine may have to load and compile code. */
#define FIRST_NS	(2 * SEC)
#define MAX_PATIENCE_NS	(5 * SEC)

static uint64_t tend(struct extmem_client *client, enum extmem_cause cause);

static struct {
	struct extmem_client client;
	struct extmem_heap *heap;
	void *server;
	uint64_t from;		/* the preload's estimate at which threads wait */
	uint64_t patience_ns;
	uint32_t served;	/* counts collections */
	uint32_t news;		/* a futex, which changes after those do */
	unsigned int waiting;
	const void *missed;	/* a caller that is yet to be excused */
	struct extmem_code excused;
} hold = { .client.tend = tend, .from = UINT64_MAX, .patience_ns = FIRST_NS };

static bool is_short_of_room(const struct extmem_cycle *cycle)
{
	return cycle->request.reason >= EXTMEM_REASON_CEILING &&
	       cycle->request.reason <= EXTMEM_REASON_PRESSURE;
}

/*
 * The mark is on the preload's estimate, so that a thread stops by itself even if the service
 * thread gets no CPU. With no collection on its way, it waits only for the meter's next look.
 */
static uint64_t mark(struct extmem_state *state)
{
	uint64_t floor = MAX(state->pace.floor, state->pace.excused);
	uint64_t headroom = LOAD(extmem_state_page(state)->headroom);
	uint64_t most = floor + headroom + MIN(3 * headroom, MAX(MAX_OVERRUN, headroom / 2));
	uint64_t ceiling = extmem_ceiling(state), total = extmem_tally_read(state, 0);
	uint64_t left = minus(MIN(most, ceiling), total);

	if (state->cycle.phase == PHASE_IDLE)
		return extmem_samples_live() + MAX(left, MiB);
	return left && !is_short_of_room(&state->cycle) ? extmem_samples_live() + left : 0;
}

static void publish(void)
{
	struct extmem_state *state = extmem_heap_state(hold.heap);

	if (!state)
		return;
	extmem_lock(state);
	STORE(hold.from, mark(state));
	extmem_unlock(state);
	/* A waiter counts itself and then reads the news, so one of us sees the other. */
	__atomic_add_fetch(&hold.news, 1, __ATOMIC_SEQ_CST);
	if (__atomic_load_n(&hold.waiting, __ATOMIC_SEQ_CST))
		syscall(SYS_futex, &hold.news, FUTEX_WAKE_PRIVATE, INT_MAX);
}

/* It runs whenever the meter does. */
static uint64_t tend(struct extmem_client *client __attribute__((unused)),
		     enum extmem_cause cause __attribute__((unused)))
{
	const void *missed = LOAD(hold.missed);

	if (missed) {
		if (!extmem_code_has(&hold.excused, missed))
			extmem_code_add(&hold.excused, missed);
		STORE(hold.missed, NULL);
	}
	if (LOAD(hold.waiting))
		extmem_meter_look(NULL);
	publish();
	return NEVER;
}

void extmem_hold_start(struct extmem_heap *heap)
{
	if (extmem_only_counting())
		return;
	hold.heap = heap;
	/* The machine itself may be behind an allocation of the C library's or the loader's. */
	extmem_code_add_file(&hold.excused, "libc.so.6");
	extmem_code_add(&hold.excused, (const void *)getauxval(AT_BASE));
	STORE(hold.server, __builtin_thread_pointer());
	extmem_service_add(&hold.client);
}

void extmem_hold_served(uint64_t took_ns)
{
	if (!hold.heap)
		return;
	if (took_ns)
		STORE(hold.patience_ns, MIN(PATIENCE_NS + 2 * took_ns, MAX_PATIENCE_NS));
	ATOMIC_ADD(hold.served, 1);
	publish();
}

static bool is_over_mark(void)
{
	return extmem_samples_live() >= LOAD(hold.from);
}

/* Returns false if the deadline came first. */
static bool wait_for_collection(void)
{
	uint64_t deadline = extmem_now() + LOAD(hold.patience_ns);
	uint32_t served = LOAD(hold.served);

	for (;;) {
		uint32_t news = __atomic_load_n(&hold.news, __ATOMIC_SEQ_CST);
		uint64_t left_ns = minus(deadline, extmem_now());
		struct timespec timeout = extmem_timespec(left_ns);

		if (!is_over_mark() || LOAD(hold.served) != served)
			return true;
		if (!left_ns)
			return false;
		syscall(SYS_futex, &hold.news, FUTEX_WAIT_PRIVATE, news, &timeout);
	}
}

bool extmem_hold_is_on(void)
{
	return LOAD(hold.waiting);
}

bool extmem_hold_is_safe(const void *caller)
{
	return !LOAD(hold.missed) && !extmem_code_has(&hold.excused, caller) &&
	       LOAD(hold.server) != __builtin_thread_pointer() && !extmem_service_is_caller();
}

void extmem_hold(const void *caller)
{
	uint64_t old;

	if (!is_over_mark())
		return;
	old = extmem_samples_live();
	__atomic_add_fetch(&hold.waiting, 1, __ATOMIC_SEQ_CST);
	extmem_service_kick();
	/* If finalizers were freeing meanwhile, they are slow, but we were not in their way. */
	if (!wait_for_collection() && extmem_samples_live() + MiB > old) {
		STORE(hold.missed, caller);
		extmem_service_kick();
	}
	ATOMIC_ADD(hold.waiting, -1);
}
