// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/*
 * Watch mode: what malloc() has handed out and nobody has charged.
 *
 * Only mallinfo2() falls after a collection, but it walks every free list, which
 * can take milliseconds. Resident memory is cheap to read, but stays up. So a
 * frequent look at the second decides when a count by the first is worthwhile.
 *
 * The allocator belongs to the process, and nothing says which heap keeps a
 * block alive. One sampler therefore serves every watch, in equal parts.
 */
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/queue.h>
#include <time.h>
#include <unistd.h>

#include <extmem.h>

#include "process.h"
#include "util.h"

/* Between looks: 8 and 40 MB, for a program that makes 4 GB/s of garbage. */
#define LOOK_NS		2000000
#define QUIET_LOOK_NS	10000000

/* Between counts, in multiples of what the last one cost. */
#define MIN_PATIENCE	8
#define MAX_PATIENCE	256

#define NOISE_BYTES	(1ULL << 20)
#define MIN_STEP_BYTES	(8ULL << 20)

struct extmem_watch {
	LIST_ENTRY(extmem_watch) link;
	struct extmem_watch_opts opts;
	struct extmem_heap *heap;
	struct extmem_type *type;
	struct extmem_charge charge;
	uint64_t charged;
	uint64_t managed;	/* the callback's last answer */
};

static struct {
	pthread_mutex_t lock;	/* over all of this and every watch; taken before the core's */
	LIST_HEAD(, extmem_watch) watches;
	unsigned int threaded;	/* watches that want the thread */
	bool running;
	bool based;
	uint64_t baseline;	/* in use before the first watch, or inherited */
	uint64_t high;		/* the highest estimate since a collection */
	uint64_t patience;
	uint64_t look_at;	/* also read without the lock */
	uint64_t count_at;
	uint64_t count_above;	/* resident bytes that bring a count forward */
} sampler = { .lock = PTHREAD_MUTEX_INITIALIZER };

/* Opened each time: a kept descriptor would not survive fork() or a daemon's closefrom(). */
static uint64_t resident_bytes(void)
{
	unsigned long resident, shared;
	char text[128];

	if (extmem_read_file("/proc/self/statm", text, sizeof(text)) < 0 ||
	    sscanf(text, "%*u %lu %lu", &resident, &shared) != 2)
		return 0;
	return minus(resident, shared) * sysconf(_SC_PAGESIZE);
}

static uint64_t allocated_bytes(uint64_t resident)
{
	struct mallinfo2 info = mallinfo2();
	uint64_t used = info.uordblks + info.hblkhd;

	/* glibc's allocator is unused: another has been put in its place. */
	if (!info.arena)
		return resident;
	/* Pages that were never touched cost nothing. */
	return resident ? MIN(used, resident) : used;
}

/* Charges every watch with its part, and returns the whole. @caller is NULL on the thread. */
static uint64_t estimate(struct extmem_watch *caller, uint64_t resident, int *status)
{
	uint64_t native = allocated_bytes(resident), reported = extmem_process_bytes();
	struct extmem_watch *watch;
	uint64_t parts = 0, bytes;

	LIST_FOREACH(watch, &sampler.watches, link) {
		bool safe = watch == caller || (watch->opts.flags & EXTMEM_WATCH_THREAD);

		if (watch->opts.managed && safe)
			watch->managed = watch->opts.managed(watch->opts.ctx);
		native = minus(native, watch->managed);
		reported = minus(reported, watch->charged);
		parts++;
	}

	bytes = minus(native, reported);
	sampler.baseline = sampler.based ? MIN(sampler.baseline, native) : bytes;
	sampler.based = true;
	bytes = minus(bytes, sampler.baseline);

	LIST_FOREACH(watch, &sampler.watches, link) {
		int ret = extmem_set(&watch->charge, watch->type, bytes / parts);

		if (ret >= 0)
			watch->charged = bytes / parts;
		if (watch == caller)
			*status = ret;
	}
	return bytes;
}

static int count(struct extmem_watch *caller, uint64_t resident)
{
	uint64_t start = extmem_clock_ns(CLOCK_THREAD_CPUTIME_ID);
	int status = EXTMEM_OK;
	uint64_t bytes = estimate(caller, resident, &status);
	uint64_t cost = extmem_clock_ns(CLOCK_THREAD_CPUTIME_ID) - start;

	/*
	 * Garbage that refills freed memory never shows as resident growth, so
	 * count often while the estimate climbs. Temporaries set no new high.
	 */
	if (bytes >= sampler.high + NOISE_BYTES) {
		sampler.high = bytes;
		sampler.patience = MIN_PATIENCE;
	} else {
		sampler.patience = MIN(2 * sampler.patience, MAX_PATIENCE);
	}
	sampler.count_at = extmem_clock_ns(CLOCK_MONOTONIC) + sampler.patience * cost;
	sampler.count_above = resident + MAX(MIN_STEP_BYTES, resident / 8);
	return status;
}

static int pending_status(const struct extmem_watch *watch)
{
	return watch && extmem_pending(watch->heap) ? EXTMEM_PENDING : EXTMEM_OK;
}

static int look(struct extmem_watch *caller, uint64_t now)
{
	uint64_t resident = resident_bytes();

	__atomic_store_n(&sampler.look_at, now + LOOK_NS, __ATOMIC_RELAXED);
	if (now >= sampler.count_at || resident >= sampler.count_above)
		return count(caller, resident);
	return pending_status(caller);
}

/* Only cancellation could cut this sleep short, so nobody joins the thread: it ends itself. */
static void *sampler_thread(void *unused __attribute__((unused)))
{
	pthread_setname_np(pthread_self(), "extmem-watch");
	pthread_mutex_lock(&sampler.lock);
	while (sampler.threaded) {
		struct timespec nap = {
			.tv_nsec = sampler.patience < MAX_PATIENCE ? LOOK_NS : QUIET_LOOK_NS,
		};
		int err;

		pthread_mutex_unlock(&sampler.lock);
		err = clock_nanosleep(CLOCK_PROCESS_CPUTIME_ID, 0, &nap, NULL);
		pthread_mutex_lock(&sampler.lock);
		if (err && err != EINTR)
			break;
		if (sampler.threaded)
			look(NULL, extmem_clock_ns(CLOCK_MONOTONIC));
	}
	sampler.running = false;
	pthread_mutex_unlock(&sampler.lock);
	return NULL;
}

static int ensure_thread(void)
{
	pthread_t thread;
	int err;

	if (sampler.running || !sampler.threaded)
		return 0;
	err = extmem_thread_start(&thread, sampler_thread, NULL);
	if (err)
		return err;
	pthread_detach(thread);
	sampler.running = true;
	return 0;
}

static void start_over(void)
{
	sampler.based = false;
	sampler.high = 0;
	sampler.patience = MIN_PATIENCE;
	sampler.count_at = 0;
	__atomic_store_n(&sampler.look_at, 0, __ATOMIC_RELAXED);
}

static void lock_sampler(void)
{
	pthread_mutex_lock(&sampler.lock);
}

static void unlock_sampler(void)
{
	pthread_mutex_unlock(&sampler.lock);
}

/* Most children only exec, so the thread waits for extmem_watch_sample(). */
static void after_fork_in_child(void)
{
	struct extmem_watch *watch;

	LIST_FOREACH(watch, &sampler.watches, link)
		watch->charged = 0;
	sampler.running = false;
	start_over();
	unlock_sampler();
}

/* A heap exists by now, so fork() runs this prepare handler before the core's. */
static void handle_forks(void)
{
	pthread_atfork(lock_sampler, unlock_sampler, after_fork_in_child);
}

int extmem_watch_create(struct extmem_heap *heap, const struct extmem_watch_opts *opts,
			struct extmem_watch **watchp)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct extmem_watch *watch;
	struct extmem_type *type;
	int err;

	if (!heap || !watchp)
		return -EINVAL;
	if (opts && (opts->size < sizeof(*opts) || (opts->flags & ~(uint64_t)EXTMEM_WATCH_THREAD)))
		return -EINVAL;
	err = extmem_type(heap, EXTMEM_WATCH_TYPE, NULL, &type);
	if (err)
		return err;
	watch = calloc(1, sizeof(*watch));
	if (!watch)
		return -ENOMEM;
	if (opts)
		watch->opts = *opts;
	watch->heap = heap;
	watch->type = type;

	pthread_once(&once, handle_forks);
	lock_sampler();
	if (LIST_EMPTY(&sampler.watches))
		start_over();
	LIST_INSERT_HEAD(&sampler.watches, watch, link);
	sampler.threaded += !!(watch->opts.flags & EXTMEM_WATCH_THREAD);
	err = ensure_thread();
	if (!err)
		count(watch, resident_bytes());
	unlock_sampler();

	if (err)
		extmem_watch_destroy(watch);
	else
		*watchp = watch;
	return err;
}

int extmem_watch_sample(struct extmem_watch *watch)
{
	uint64_t now = extmem_clock_ns(CLOCK_MONOTONIC);
	int saved_errno, ret, err;

	if (now < __atomic_load_n(&sampler.look_at, __ATOMIC_RELAXED) ||
	    pthread_mutex_trylock(&sampler.lock))
		return pending_status(watch);

	/* An allocator hook may stand between a call and the use of its errno. */
	saved_errno = errno;
	ret = look(watch, now);
	err = ensure_thread();
	unlock_sampler();
	errno = saved_errno;
	return err ? err : ret;
}

void extmem_watch_collected(struct extmem_watch *watch)
{
	if (!watch)
		return;
	lock_sampler();
	sampler.high = 0;
	sampler.patience = MIN_PATIENCE / 2;
	count(watch, resident_bytes());
	unlock_sampler();
}

void extmem_watch_destroy(struct extmem_watch *watch)
{
	if (!watch)
		return;
	lock_sampler();
	LIST_REMOVE(watch, link);
	sampler.threaded -= !!(watch->opts.flags & EXTMEM_WATCH_THREAD);
	extmem_release(&watch->charge);
	unlock_sampler();
	free(watch);
}
