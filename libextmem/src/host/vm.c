// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/* The thread that asks a virtual machine to collect, and learns what that cost and freed. */
#include <semaphore.h>
#include <unistd.h>

#include "../base/error.h"
#include "../base/os.h"
#include "../core/request.h"
#include "hold.h"
#include "owners.h"
#include "parking.h"
#include "runtime.h"
#include "samples.h"
#include "service.h"

#define ABILITIES	(EXTMEM_CAN_BUSY | EXTMEM_CAN_ASLEEP | EXTMEM_CAN_THREADS | EXTMEM_CAN_HOLD)
/* Until a collection has been timed. Most programs never take as much, and so never get one. */
#define FIRST_HEADROOM	(32 * MiB)
/* Finalizers get this long to begin. */
#define QUIET_NS	(50 * MSEC)
/* And this long for memory in which no free would be seen, or that has not gone yet. */
#define BLIND_NS	(10 * MSEC)
/* Garbage that fills the headroom sooner cannot wait a second or two for a concurrent cycle. */
#define SLOW_NS		(3 * SEC)
/* How long a collection waits for the next allocation: for growth, and if room is short. */
#define PARKING_NS	SEC
#define HURRIED_NS	(2 * MSEC)
/* Less than this is noise between resident memory and the preload's estimate. */
#define SMALL_BYTES	(8 * MiB)
#define STEP_NS		(MSEC / 2)

static struct {
	struct extmem_vm driver;
	bool started, has_owners;
	bool orphaned;		/* the first thread has ended */
	sem_t wanted;

	/* The thread's own. */
	struct extmem_runtime *runtime;
	struct extmem_state *state;
	uint64_t collections;	/* the machine's count, when we last collected or gave way */
	uint64_t took_ns;	/* by the last collection */
	uint64_t ended_at;	/* and when it ended */
	bool has_parked;	/* or has tried to, for the next collection */
	bool is_fast;		/* growth has brought this collection soon after the last */
} vm;

static void nap(uint64_t ns)
{
	struct timespec time = extmem_timespec(ns);

	nanosleep(&time, NULL);
}

static void await_post(uint64_t ns)
{
	struct timespec until = extmem_timespec(extmem_clock_ns(CLOCK_REALTIME) + ns);

	sem_timedwait(&vm.wanted, &until);
}

static uint64_t cpu_of_other_threads(void)
{
	uint64_t own = extmem_clock_ns(CLOCK_THREAD_CPUTIME_ID);

	return minus(extmem_clock_ns(CLOCK_PROCESS_CPUTIME_ID), own);
}

/*
 * The preload saw @old bytes as the collection began, and about @growth are likely to go. Once
 * frees have begun, a pause of twice the usual length is taken for their end.
 */
static void wait_for_frees(uint64_t old, uint64_t growth)
{
	uint64_t began = extmem_now(), fell_at = began, lowest = old, falls = 0;
	uint64_t quiet_ns = old < growth / 2 ? BLIND_NS : QUIET_NS;

	while (extmem_now() - fell_at < quiet_ns) {
		nap(STEP_NS);
		if (extmem_samples_old() >= lowest)
			continue;
		lowest = extmem_samples_old();
		fell_at = extmem_now();
		falls++;
		quiet_ns = MIN(2 * (fell_at - began) / falls, QUIET_NS);
		if (old - lowest < growth / 4 * 3)
			quiet_ns = MAX(quiet_ns, BLIND_NS);
	}
}

/*
 * The core sees only this thread's CPU time, and takes all that is there at the end for
 * survivors. Tell it of the machine's threads, and of what the program has allocated meanwhile.
 */
static void account(uint64_t cost_ns, uint64_t freed)
{
	struct extmem_cycle *cycle = &vm.state->cycle;
	uint64_t recent = extmem_samples_recent(), grown;

	extmem_meter_look(NULL);
	extmem_lock(vm.state);
	grown = minus(extmem_tally_read(vm.state, 0) + freed, cycle->before);
	cycle->grown += MIN(grown, recent);
	cycle->cost_ns += cost_ns;
	extmem_unlock(vm.state);
}

/* Returns the reason of the request that waits, or -1. */
static int reason_waiting(void)
{
	const struct extmem_cycle *cycle = &vm.state->cycle;
	int reason;

	extmem_lock(vm.state);
	reason = cycle->phase == PHASE_ARMED ? (int)cycle->request.reason : -1;
	extmem_unlock(vm.state);
	return reason;
}

/* There is no point in waiting for malloc() if the growth is not from there. */
static uint64_t parking_patience(uint64_t most_ns)
{
	uint64_t total;

	extmem_lock(vm.state);
	total = extmem_tally_read(vm.state, 0);
	extmem_unlock(vm.state);
	if (total > 2 * extmem_samples_live() + SMALL_BYTES)
		return 0;
	return reason_waiting() == EXTMEM_REASON_GROWTH ? most_ns : HURRIED_NS;
}

static void park_allocator(uint64_t most_ns)
{
	uint64_t began = extmem_now(), left_ns;

	vm.has_parked = true;
	if (!parking_patience(most_ns))
		return;
	extmem_parking_begin(&vm.wanted);
	while (extmem_parking_is_awaited() && !extmem_hold_is_on() &&
	       (left_ns = minus(began + parking_patience(most_ns), extmem_now())))
		await_post(left_ns);
}

static enum extmem_answer collect(void *unused __attribute__((unused)),
				  const struct extmem_request *request)
{
	uint64_t old, cpu_ns, began;

	/* One dispatch can bring a second collection. It hears of no pressure while it waits. */
	if (!vm.has_parked)
		park_allocator(QUIET_NS);
	vm.has_parked = false;
	cpu_ns = cpu_of_other_threads();
	began = extmem_now();
	vm.is_fast = request->reason == EXTMEM_REASON_GROWTH && began - vm.ended_at < SLOW_NS;
	extmem_samples_new_era();
	old = extmem_samples_old();
	if (vm.driver.collect(request) == EXTMEM_DECLINED)
		return EXTMEM_DECLINED;
	extmem_parking_end();
	cpu_ns = minus(cpu_of_other_threads(), cpu_ns);
	vm.took_ns = extmem_now() - began;
	if (vm.driver.finalize)
		vm.driver.finalize();
	else
		wait_for_frees(old, minus(vm.state->cycle.before, vm.state->cycle.floor));
	if (vm.driver.collections)
		vm.collections = vm.driver.collections();
	account(cpu_ns, minus(old, extmem_samples_old()));
	vm.ended_at = extmem_now();
	return EXTMEM_DONE;
}

bool extmem_vm_has_time(void)
{
	struct extmem_state *state = vm.state;
	struct extmem_page *page = extmem_state_page(state);
	uint64_t total;
	bool has_time;

	extmem_lock(state);
	total = extmem_tally_read(state, 0);
	has_time = state->cycle.request.level == EXTMEM_MODERATE && total < extmem_ceiling(state) &&
		   total < state->cycle.before + LOAD(page->headroom) && !vm.is_fast &&
		   !extmem_hold_is_on();
	for (int ask = 0; ask < __EXTMEM_ASK_COUNT; ask++)
		has_time &= LOAD(page->asked[ask]) == state->cycle.heard[ask];
	extmem_unlock(state);
	return has_time;
}

/* A machine that collects by itself, as .NET does for the bytes that it is told of, goes first. */
static void give_way(void)
{
	uint64_t before = vm.collections;

	if (!vm.driver.collections || reason_waiting() != EXTMEM_REASON_GROWTH)
		return;
	vm.collections = vm.driver.collections();
	if (vm.collections == before)
		return;
	extmem_meter_collected(&vm.runtime->watch, FOUND_UNKNOWN);
	extmem_heap_enter(vm.runtime->heap);
	extmem_collected(vm.runtime->heap, EXTMEM_FULL);
	extmem_heap_leave(vm.runtime->heap);
}

static void reach(void *unused __attribute__((unused)),
		  enum extmem_reach why __attribute__((unused)))
{
	sem_post(&vm.wanted);
}

static bool make_runtime(void)
{
	const struct extmem_driver driver = {
		.size = sizeof(driver),
		.name = vm.driver.name,
		.abilities = vm.driver.abilities | ABILITIES,
		.flags = EXTMEM_DRIVER_SHARED | EXTMEM_DRIVER_MAPPED |
			 EXTMEM_DRIVER_MANAGED_ANYWHERE,
		.reach = reach,
		.collect = collect,
		.managed = extmem_owners_vm_bytes,
	};

	if (extmem_runtime_create(&driver, NULL, NULL, &vm.runtime))
		return false;
	vm.ended_at = extmem_now();
	vm.state = extmem_heap_last_state(vm.runtime->heap);
	extmem_lock(vm.state);
	vm.state->pace.balance[EXTMEM_YOUNG] = FIRST_HEADROOM;
	vm.state->pace.balance[EXTMEM_FULL] = FIRST_HEADROOM;
	extmem_review(vm.state);
	extmem_unlock(vm.state);
	return !extmem_runtime_watch(vm.runtime);
}

/* Managed code raises these on purpose, and the machine handles them. */
static void allow_faults(void)
{
	static const int faults[] = { SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP };
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < ARRAY_SIZE(faults); i++)
		sigaddset(&set, faults[i]);
	pthread_sigmask(SIG_UNBLOCK, &set, NULL);
}

static void starter_ended(void *unused __attribute__((unused)))
{
	STORE(vm.orphaned, true);
	sem_post(&vm.wanted);
}

/* A process ends with its last thread, so this one must not outlive the program's. */
static bool is_abandoned(void)
{
	return LOAD(vm.orphaned) && extmem_service_outlives_program(1 + extmem_service_runs());
}

static bool await_machine(void)
{
	for (uint64_t ns = 10 * MSEC; ns < 5 * SEC && !is_abandoned(); ns += ns / 8) {
		nap(ns);
		if (vm.driver.is_ready())
			return true;
	}
	return false;
}

static void await_request(void)
{
	if (LOAD(vm.orphaned))
		await_post(ORPHAN_NS);
	else
		sem_wait(&vm.wanted);
}

static void *serve(void *unused __attribute__((unused)))
{
	pthread_setname_np(pthread_self(), "extmem-collect");
	allow_faults();
	for (uint64_t ns = 2 * MSEC; !vm.has_owners; ns = MIN(ns + ns / 4, SEC)) {
		if (is_abandoned())
			return NULL;
		nap(ns);
		vm.has_owners = extmem_owners_start(&vm.driver);
	}
	if (!make_runtime())
		return NULL;
	if (vm.driver.is_ready && !await_machine())
		extmem_driver_lacks();
	extmem_hold_start(vm.runtime->heap);
	while (!is_abandoned()) {
		await_request();
		give_way();
		if (reason_waiting() < 0)
			continue;
		park_allocator(PARKING_NS);
		extmem_runtime_dispatch(vm.runtime);
		extmem_parking_end();
		extmem_hold_served(vm.took_ns);
	}
	return NULL;
}

int extmem_vm_start(const struct extmem_vm *driver)
{
	struct extmem_vm copy;
	pthread_key_t key;
	pthread_t thread;
	int err = driver ? extmem_copy_in(&copy, sizeof(copy), driver) : -EINVAL;

	if (err)
		return err;
	if (!copy.name || !copy.collect)
		return extmem_fail(EINVAL, "a driver needs a name and a collect callback");
	if (!extmem_has_preload())
		return extmem_fail(ENOENT, "a virtual machine's driver needs the preload");
	if (__atomic_exchange_n(&vm.started, true, __ATOMIC_RELAXED))
		return extmem_fail(EBUSY, "the process has a virtual machine already");
	vm.driver = copy;
	sem_init(&vm.wanted, 0, 0);
	if (gettid() == getpid() && !pthread_key_create(&key, starter_ended))
		pthread_setspecific(key, &vm);
	vm.has_owners = extmem_owners_start(&vm.driver);
	err = extmem_thread_start(&thread, serve, NULL);
	if (!err)
		pthread_detach(thread);
	return err;
}
