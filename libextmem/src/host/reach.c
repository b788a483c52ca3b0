// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/* The service thread's work for one runtime: hearing for it, and getting it to a safe point. */
#include <stdlib.h>

#include "../core/state.h"
#include "decode.h"
#include "runtime.h"
#include "sources.h"

#define FIRST_RETRY_NS		(2 * MSEC)
#define MAX_RETRY_NS		(128 * MSEC)
/* After this, a runtime that does not answer is tried only when the thread is awake anyway. */
#define PERSIST_NS		(SEC / 2)
#define URGENT_PERSIST_NS	(10 * SEC)
/* Growth that makes it worth trying again at once. */
#define RETRY_BYTES		(4 * MiB)
/* A PSI file sends no signal, and nor does a descriptor that was closed. */
#define RECEIVE_NS		SEC
#define OVERDUE_BYTES		(16 * MiB)
#define OVERDUE_NS		(20 * MSEC)

/* This thread is in extmem_runtime_set(), and will answer by itself. */
__thread bool extmem_about_to_poll;

/* What is owed, under the state's lock. It changes whenever that is news, and is never 0. */
static uint64_t summary(struct extmem_state *state)
{
	const struct extmem_cycle *cycle = &state->cycle;
	struct extmem_page *page = extmem_state_page(state);
	uint64_t word = LOAD(page->stats.requests) << 32 | state->ceiling.wanted << 1 | 1;

	if (!extmem_cycle_awaits_poll(cycle))
		return word;
	return word | cycle->request.level << 3 | cycle->request.reason << 4 |
	       (minus(cycle->peak, cycle->waiting_from) / RETRY_BYTES + 1) % (1 << 24) << 8;
}

static void sound_alarm(void *ctx, struct extmem_state *state)
{
	struct extmem_runtime *runtime = ctx;
	uint64_t due = extmem_state_due(state), owed = due ? 0 : summary(state);

	if (owed && (extmem_about_to_poll ||
		     (runtime->driver.flags & EXTMEM_DRIVER_LOOP && extmem_holds(state))))
		return;
	if (!owed || owed != runtime->reaching.told)
		extmem_service_expect(&runtime->client, due);
	runtime->reaching.told = owed;
}

static bool is_pressing(const struct extmem_cycle *cycle)
{
	return extmem_cycle_awaits_poll(cycle) && cycle->request.reason >= EXTMEM_REASON_CEILING;
}

/* Returns when to try again. */
static uint64_t reach(struct extmem_runtime *runtime, struct extmem_state *state, uint64_t now)
{
	struct extmem_reaching *reaching = &runtime->reaching;
	uint64_t owed, request = LOAD(extmem_state_page(state)->stats.requests);
	bool pressing, running;

	extmem_lock(state);
	owed = summary(state);
	pressing = is_pressing(&state->cycle);
	running = state->cycle.running;
	reaching->census.any_will_do = !extmem_cycle_awaits_poll(&state->cycle);
	/* The end of that call has to bring us back, if there is still something to do. */
	if (running)
		reaching->told = 0;
	extmem_unlock(state);
	if (running)
		return NEVER;

	if (!reaching->tried || request != reaching->request)
		reaching->attempts = 0;
	if (owed != reaching->tried) {
		reaching->first_at = now;
		reaching->retry_at = now;
		reaching->backoff_ns = FIRST_RETRY_NS;
	}
	reaching->tried = owed;
	reaching->request = request;
	if (now >= reaching->retry_at) {
		runtime->driver.reach(runtime->ctx, pressing && reaching->attempts ?
				      EXTMEM_REACH_URGENT : EXTMEM_REACH_DISPATCH);
		reaching->attempts++;
		reaching->retry_at = extmem_now() + reaching->backoff_ns;
		reaching->backoff_ns = MIN(2 * reaching->backoff_ns, MAX_RETRY_NS);
	}
	return now - reaching->first_at < (pressing ? URGENT_PERSIST_NS : PERSIST_NS) ?
	       reaching->retry_at : NEVER;
}

static uint64_t tend(struct extmem_client *client, enum extmem_cause cause)
{
	struct extmem_runtime *runtime = container_of(client, struct extmem_runtime, client);
	struct extmem_state *state = extmem_heap_state(runtime->heap);
	struct extmem_reaching *reaching = &runtime->reaching;
	uint64_t due, now = extmem_now();
	bool receive = cause != CAUSE_TIME || now - reaching->received_at >= RECEIVE_NS;

	if (!state)
		return NEVER;
	if (receive)
		reaching->received_at = now;
	if (receive || extmem_state_due(state) <= now)
		extmem_sources_serve(state, receive, cause == CAUSE_START);

	due = extmem_state_due(state);
	if (due <= now) {
		due = reach(runtime, state, now);
		/* Without the module, only a look can make the request urgent. */
		due = MIN(due, extmem_sources_look_at(state));
	} else {
		reaching->tried = 0;
	}
	if (extmem_sources_are_silent(state))
		due = MIN(due, reaching->received_at + RECEIVE_NS);
	return due;
}

void extmem_reach_start(struct extmem_runtime *runtime)
{
	struct extmem_state *state = extmem_heap_last_state(runtime->heap);

	runtime->client.tend = tend;
	extmem_hosted(runtime->heap)->alarm = sound_alarm;
	extmem_sources_be_vigilant(state);
	extmem_service_add(&runtime->client);
}

bool extmem_runtime_is_overdue(struct extmem_runtime *runtime)
{
	struct extmem_state *state = extmem_heap_state(runtime->heap);
	const struct extmem_cycle *cycle;
	uint64_t waited_ns;
	bool overdue;

	if (!state || !extmem_pending(runtime->heap))
		return false;
	cycle = &state->cycle;
	extmem_lock(state);
	extmem_tally_read(state, 0);
	waited_ns = extmem_now() - cycle->waiting_since;
	overdue = is_pressing(cycle) ? waited_ns >= FIRST_RETRY_NS :
		  extmem_cycle_awaits_poll(cycle) && waited_ns >= OVERDUE_NS &&
		  minus(cycle->peak, cycle->waiting_from) >= OVERDUE_BYTES;
	extmem_unlock(state);
	return overdue;
}

int extmem_runtime_allocator_by_id(struct extmem_runtime *runtime, const pid_t *tids, size_t count,
				   enum extmem_reach why)
{
	struct extmem_reaching *reaching = &runtime->reaching;

	reaching->census.any_will_do |= why == EXTMEM_REACH_URGENT && reaching->attempts > 1;
	return extmem_census_take(&reaching->census, tids, count, reaching->attempts);
}

int extmem_runtime_allocator(struct extmem_runtime *runtime, const pthread_t *threads, size_t count,
			     enum extmem_reach why)
{
	pid_t *tids = calloc(count + 1, sizeof(*tids));
	int index;

	if (!tids)
		return -1;
	for (size_t i = 0; i < count; i++)
		tids[i] = extmem_thread_id(threads[i]);
	index = extmem_runtime_allocator_by_id(runtime, tids, count, why);
	free(tids);
	return index;
}

bool extmem_runtime_also_allocates(const struct extmem_runtime *runtime, size_t index)
{
	return extmem_census_is_growing(&runtime->reaching.census, index);
}
