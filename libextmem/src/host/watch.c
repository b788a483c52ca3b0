// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
#include <stdlib.h>

#include "../base/error.h"
#include "service.h"
#include "sources.h"
#include "watch.h"

/* A process is idle if it has used less than this in that time. */
#define IDLE_CPU_NS	(2 * MSEC)
#define IDLE_NS		(100 * MSEC)

static uint64_t tend(struct extmem_client *client, enum extmem_cause cause);

static struct {
	struct extmem_client client;
	unsigned int users;	/* watches that want the thread */

	/* The thread's own. */
	uint64_t look_at;
	uint64_t busy_at, busy_cpu_ns;	/* when the program was last seen to be busy */
	bool asleep;
} sampler = { .client.tend = tend };

/* Without what the service thread itself has used. */
static uint64_t program_cpu_ns(void)
{
	uint64_t own = extmem_clock_ns(CLOCK_THREAD_CPUTIME_ID);

	return minus(extmem_clock_ns(CLOCK_PROCESS_CPUTIME_ID), own);
}

static bool is_idle(uint64_t now, enum extmem_cause cause)
{
	uint64_t cpu_ns;

	if (cause != CAUSE_START && !sampler.asleep && now - sampler.busy_at < IDLE_NS)
		return false;
	cpu_ns = program_cpu_ns();
	if (cause != CAUSE_START && cpu_ns < sampler.busy_cpu_ns + IDLE_CPU_NS / 2)
		return true;
	sampler.busy_at = now;
	sampler.busy_cpu_ns = cpu_ns;
	return false;
}

/* A timer on the CPU clock makes that clock coarse, so a busy program gets naps instead. */
static uint64_t tend(struct extmem_client *client __attribute__((unused)), enum extmem_cause cause)
{
	uint64_t now = extmem_now();
	bool idle, was_asleep = sampler.asleep && cause != CAUSE_START;

	if (!LOAD(sampler.users))
		return NEVER;
	if (cause == CAUSE_TIME && now < sampler.look_at)
		return sampler.look_at;
	sampler.look_at = now + extmem_meter_look(NULL);
	extmem_meter_wake_on_growth(extmem_service_kick);

	idle = is_idle(now, cause);
	sampler.asleep = idle && extmem_service_watch_cpu(IDLE_CPU_NS);
	if (idle)
		extmem_set_lack(LACK_CPU_TIMER, !sampler.asleep);
	else if (was_asleep)
		extmem_service_watch_cpu(0);
	if (sampler.asleep)
		sampler.look_at = NEVER;
	return sampler.look_at;
}

int extmem_watch_start(struct extmem_watch *watch)
{
	struct extmem_state *state = extmem_heap_state(watch->heap);
	int err = state ? extmem_meter_add(watch) : -ESHUTDOWN;

	if (err)
		return err;
	extmem_sources_be_vigilant(state);
	if (!(watch->opts.flags & EXTMEM_WATCH_THREAD))
		return 0;
	ATOMIC_ADD(sampler.users, 1);
	return extmem_service_add(&sampler.client) ? -EAGAIN : 0;
}

void extmem_watch_stop(struct extmem_watch *watch)
{
	extmem_meter_remove(watch);
	if (!(watch->opts.flags & EXTMEM_WATCH_THREAD) || ATOMIC_ADD(sampler.users, -1))
		return;
	extmem_service_remove(&sampler.client);
	/* Another thread may have begun to watch meanwhile. */
	if (LOAD(sampler.users))
		extmem_service_add(&sampler.client);
}

void extmem_watch_look(struct extmem_watch *watch)
{
	/* An allocator hook may stand between a call and the use of its errno. */
	int saved_errno = errno;

	extmem_meter_look(watch);
	errno = saved_errno;
}

int extmem_watch_create(struct extmem_heap *heap, const struct extmem_watch_opts *opts,
			struct extmem_watch **watchp)
{
	struct extmem_watch *watch;
	int err;

	if (!heap || !watchp)
		return -EINVAL;
	watch = calloc(1, sizeof(*watch));
	if (!watch)
		return -ENOMEM;
	watch->heap = heap;
	err = opts ? extmem_copy_in(&watch->opts, sizeof(watch->opts), opts) : 0;
	if (watch->opts.flags & ~(uint64_t)(EXTMEM_WATCH_THREAD | EXTMEM_WATCH_MAPPED))
		err = -EINVAL;
	err = err ?: extmem_watch_start(watch);
	if (err == -EAGAIN)
		extmem_watch_stop(watch);
	if (err)
		free(watch);
	else
		*watchp = watch;
	return err;
}

int extmem_watch_sample(struct extmem_watch *watch)
{
	if (extmem_meter_is_due()) {
		extmem_watch_look(watch);
		if (watch->opts.flags & EXTMEM_WATCH_THREAD && !extmem_service_runs() &&
		    extmem_service_start())
			return -EAGAIN;
	}
	return extmem_pending(watch->heap) ? EXTMEM_PENDING : EXTMEM_OK;
}

void extmem_watch_collected(struct extmem_watch *watch)
{
	if (watch)
		extmem_meter_collected(watch, FOUND_UNKNOWN);
}

void extmem_watch_destroy(struct extmem_watch *watch)
{
	if (!watch)
		return;
	extmem_watch_stop(watch);
	free(watch);
}
