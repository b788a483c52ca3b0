// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/*
 * Memory belongs to the process, and nothing says which heap keeps a block alive. So
 * growth goes to the heaps by the CPU time that their threads have used lately.
 */
#include <unistd.h>

#include <extmem/preload.h>

#include "../base/os.h"
#include "../core/request.h"
#include "estimate.h"
#include "meter.h"

#pragma weak extmem_preload

/* Between looks: 8 and 40 MB, for a program that makes 4 GB/s of garbage. */
#define ALERT_LOOK_NS	(2 * MSEC)
#define QUIET_LOOK_NS	(10 * MSEC)
#define MIN_LOOK_NS	(MSEC / 2)
/* A change of this size keeps looks frequent for a while. */
#define STIR_BYTES	MiB
#define STIR_NS		(50 * MSEC)
/* A runtime's figure is stale once its thread has run, and memory has moved, this much. */
#define STALE_CPU_NS	(MSEC / 4)
#define STALE_BYTES	(2 * MiB)
#define WAKE_BYTES	(8 * MiB)
/* What an object counts as, where a runtime counts them. */
#define OBJECT_NS	(MSEC / 4)

static struct {
	pthread_mutex_t lock;	/* over all of this and every watch */
	LIST_HEAD(, extmem_watch) watches;
	struct extmem_fd statm;
	struct extmem_estimate estimate;
	uint64_t total;		/* of the watches' parts */
	uint64_t stirred_total, stirred_at;
	uint64_t look_at;	/* also read without the lock */
} meter = { .lock = PTHREAD_MUTEX_INITIALIZER };

#define for_each_watch(watch)	LIST_FOREACH(watch, &meter.watches, link)

void extmem_meter_lock(void)
{
	pthread_mutex_lock(&meter.lock);
}

void extmem_meter_unlock(void)
{
	pthread_mutex_unlock(&meter.lock);
}

static uint64_t allocated_bytes(void)
{
	int64_t live = &extmem_preload ? LOAD(extmem_preload.live) : 0;

	return MAX(live, 0);
}

void extmem_meter_wake_on_growth(void (*wake)(void))
{
	if (!&extmem_preload)
		return;
	STORE(extmem_preload.wake, wake);
	/* Pairs with the preload's exchange, which it follows with a call of wake. */
	__atomic_store_n(&extmem_preload.wake_above, LOAD(extmem_preload.live) + WAKE_BYTES,
			 __ATOMIC_RELEASE);
}

static uint64_t rule_clock(const struct extmem_watch *watch)
{
	if (watch->counts)
		return LOAD(watch->objects) * OBJECT_NS;
	/* Linux adds another thread's time at each tick, or when that thread's clock is read. */
	extmem_clock_ns(watch->clock);
	return extmem_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
}

static uint64_t heap_cpu_ns(const struct extmem_watch *watch)
{
	return extmem_clock_ns(watch->shared ? CLOCK_PROCESS_CPUTIME_ID : watch->clock);
}

static void note_activity(struct extmem_watch *watch)
{
	uint64_t cpu_ns = heap_cpu_ns(watch);

	watch->activity = watch->activity / 2 + minus(cpu_ns, watch->cpu_ns ?: cpu_ns);
	watch->cpu_ns = cpu_ns;
}

static struct extmem_measures measure(struct extmem_watch *caller, uint64_t resident)
{
	struct extmem_measures measures = { resident, .allocated = allocated_bytes() };
	uint64_t charged = extmem_process_bytes();
	struct extmem_watch *watch;

	for_each_watch(watch) {
		bool any_thread = watch->opts.flags & EXTMEM_WATCH_THREAD && !watch->call_thread;

		if (watch->call_thread || LIST_NEXT(LIST_FIRST(&meter.watches), link))
			note_activity(watch);
		if (watch->opts.managed && (watch == caller || any_thread)) {
			watch->managed = watch->opts.managed(watch->opts.ctx);
			watch->managed_cpu_ns = watch->cpu_ns;
			watch->managed_resident = resident;
			watch->managed_allocated = measures.allocated;
		}
		if (watch->opts.flags & EXTMEM_WATCH_MAPPED)
			measures.mapped += watch->managed;
		else
			measures.reported += watch->managed;
		charged = minus(charged, extmem_get(&watch->charge));
	}
	measures.reported += charged;
	return measures;
}

static void take_from(struct extmem_watch *watch, uint64_t bytes)
{
	bytes = MIN(bytes, watch->part);
	watch->part -= bytes;
	meter.total -= bytes;
}

/* A fall goes first to the heap that has just collected, if there is one. */
static void divide(uint64_t total, struct extmem_watch *collector)
{
	uint64_t activity = 0, growth = minus(total, meter.total), fall;
	struct extmem_watch *watch;

	if (collector)
		take_from(collector, minus(meter.total, total));
	fall = minus(meter.total, total);
	for_each_watch(watch)
		activity += watch->activity + 1;
	for_each_watch(watch) {
		double fraction = (double)(watch->activity + 1) / (double)activity;
		uint64_t more = (uint64_t)(fraction * (double)growth);

		watch->part += more;
		meter.total += more;
		take_from(watch, (uint64_t)(fraction * (double)fall));
	}
	for_each_watch(watch)
		take_from(watch, minus(meter.total, total));
}

/* The watch's part of the memory in which a free would not show. */
static uint64_t level_of(const struct extmem_watch *watch)
{
	double fraction = (double)(watch->part + MiB) / (double)(meter.total + MiB);

	return (uint64_t)(fraction * (double)meter.estimate.unseen);
}

static void estimate(struct extmem_watch *caller, uint64_t resident, struct extmem_watch *collector)
{
	struct extmem_measures measures;
	struct extmem_watch *watch;
	bool has_news;

	if (!resident)
		return;
	measures = measure(caller, resident);
	divide(extmem_estimate(&meter.estimate, &measures), collector);
	has_news = extmem_libraries_read(meter.total, meter.estimate.unseen);
	for_each_watch(watch) {
		extmem_set(&watch->charge, watch->type, watch->part);
		if (has_news || watch->part < watch->libraries.bytes)
			extmem_libraries_show(&watch->libraries, watch->type, watch->part,
					      meter.total);
		if (!watch->rule_started)
			extmem_rule_start(&watch->rule, level_of(watch), rule_clock(watch));
		watch->rule_started = true;
	}
}

/* Returns how long the rules can wait for the next look. */
static uint64_t follow_rules(void)
{
	struct extmem_watch *watch;
	uint64_t patience_ns = NEVER;

	for_each_watch(watch) {
		struct extmem_state *state = extmem_heap_state(watch->heap);
		uint64_t cpu_ns = rule_clock(watch), wait_ns;
		bool collecting;
		int kind;

		if (!state)
			continue;
		extmem_lock(state);
		collecting = extmem_cycle_begun(&state->cycle);
		if (state->cycle.phase == PHASE_IDLE)
			extmem_rule_no_request(&watch->rule);
		extmem_unlock(state);
		watch->top = collecting ? 0 : MAX(watch->top, watch->part);
		watch->swing = MAX(watch->swing, minus(watch->top, watch->part));
		kind = collecting ? -1 : extmem_rule_look(&watch->rule, level_of(watch), cpu_ns);
		if (kind >= 0)
			extmem_request(state, kind, EXTMEM_MODERATE, EXTMEM_REASON_GROWTH);
		wait_ns = extmem_rule_patience(&watch->rule, cpu_ns);
		if (watch->counts)
			STORE(watch->look_at_objects, cpu_ns / OBJECT_NS + wait_ns / OBJECT_NS);
		else
			patience_ns = MIN(patience_ns, wait_ns);
	}
	return patience_ns;
}

/* Returns whether the estimate has to wait for one of them. */
static bool call_stale_threads(uint64_t resident)
{
	struct extmem_watch *watch;
	bool any = false;

	for_each_watch(watch) {
		uint64_t moved = MAX(distance(resident, watch->managed_resident),
				     distance(allocated_bytes(), watch->managed_allocated));

		if (!watch->call_thread || moved < STALE_BYTES ||
		    heap_cpu_ns(watch) < watch->managed_cpu_ns + STALE_CPU_NS)
			continue;
		watch->call_thread(watch->opts.ctx);
		any = true;
	}
	return any;
}

bool extmem_meter_is_due(void)
{
	return extmem_now() >= LOAD(meter.look_at);
}

uint64_t extmem_meter_look(struct extmem_watch *caller)
{
	uint64_t resident, now = extmem_now(), wait_ns = ALERT_LOOK_NS;

	/* The thread that has the lock is looking already, and may be calling us back. */
	if (pthread_mutex_trylock(&meter.lock))
		return ALERT_LOOK_NS;
	resident = extmem_resident_bytes(&meter.statm);
	if (caller || !call_stale_threads(resident)) {
		estimate(caller, resident, NULL);
		if (distance(meter.total, meter.stirred_total) >= STIR_BYTES) {
			meter.stirred_total = meter.total;
			meter.stirred_at = now;
		}
		wait_ns = follow_rules();
		if (wait_ns == NEVER && minus(now, meter.stirred_at) >= STIR_NS)
			wait_ns = QUIET_LOOK_NS;
		else
			wait_ns = clamp(wait_ns, MIN_LOOK_NS, ALERT_LOOK_NS);
	}
	STORE(meter.look_at, now + MIN(wait_ns, ALERT_LOOK_NS));
	extmem_meter_unlock();
	return wait_ns;
}

void extmem_meter_collected(struct extmem_watch *watch, enum extmem_finding finding)
{
	struct extmem_state *state = extmem_heap_state(watch->heap);
	struct extmem_collection collection = { .finding = finding };
	bool freed;

	if (!state)
		return;
	extmem_lock(state);
	collection.kind = extmem_cycle_begun(&state->cycle) ? state->cycle.done : EXTMEM_YOUNG;
	collection.worth = extmem_pace_worth(&state->pace, collection.kind);
	extmem_unlock(state);

	extmem_meter_lock();
	estimate(watch, extmem_resident_bytes(&meter.statm), watch);
	STORE(meter.look_at, 0);
	watch->top = 0;
	collection.swing = watch->swing;
	collection.level = level_of(watch);
	collection.cpu_ns = rule_clock(watch);
	freed = extmem_rule_collected(&watch->rule, &collection);
	extmem_meter_unlock();

	extmem_lock(state);
	state->pace.metered = true;
	/* An allocator that gives back what our collections freed makes a fall, but no swing. */
	if (freed)
		state->swing.size = 0;
	state->cycle.freed_unseen =
		freed || (finding == FOUND_GARBAGE && state->cycle.request.kind == EXTMEM_YOUNG);
	extmem_unlock(state);
}

static void start_watch(struct extmem_watch *watch)
{
	watch->libraries = (struct extmem_library_types){ 0 };
	watch->part = 0;
	watch->top = 0;
	watch->swing = 0;
	watch->cpu_ns = 0;
	watch->activity = 0;
	/* The service thread may be starting a shared heap. */
	if (watch->shared)
		watch->clock = extmem_thread_clock(getpid());
	else
		pthread_getcpuclockid(pthread_self(), &watch->clock);
	watch->rule_started = false;
}

static void start_over(void)
{
	extmem_fd_close(&meter.statm);
	meter.estimate = (struct extmem_estimate){ 0 };
	meter.total = 0;
	STORE(meter.look_at, 0);
}

/* On the heap's thread. */
int extmem_meter_add(struct extmem_watch *watch)
{
	int err = extmem_type(watch->heap, EXTMEM_WATCH_TYPE, NULL, &watch->type);

	if (err)
		return err;
	extmem_meter_lock();
	start_watch(watch);
	LIST_INSERT_HEAD(&meter.watches, watch, link);
	estimate(watch, extmem_resident_bytes(&meter.statm), NULL);
	extmem_meter_unlock();
	return 0;
}

void extmem_meter_remove(struct extmem_watch *watch)
{
	extmem_meter_lock();
	LIST_REMOVE(watch, link);
	take_from(watch, watch->part);
	extmem_libraries_show(&watch->libraries, watch->type, 0, 0);
	extmem_release(&watch->charge);
	if (LIST_EMPTY(&meter.watches))
		start_over();
	extmem_meter_unlock();
}

/* In the child, with the lock held. What it has inherited is its baseline. */
void extmem_meter_forked(void)
{
	struct extmem_watch *watch;

	start_over();
	for_each_watch(watch)
		start_watch(watch);
}
