// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/*
 * Ruby's safe point is a postponed job, which runs on whichever thread has the interpreter.
 *
 * Ruby drops any exception that reaches a job, and every method call is a chance for one to
 * arrive from Thread#raise or Timeout. So the job calls no method, not even GC.start.
 */
#include <errno.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include <extmem/driver.h>

#include "api.h"
#include "line.h"

/* Ruby counts small allocations in batches. */
#define OVER_LIMIT	(64 << 10)
#define MIN_MOVE	(1 << 20)
#define PRIMED_JOBS	16

enum stat { MINORS, MAJORS, PAGES, COUNTED, COUNTED_LIMIT, COUNTED_SINCE_MAJOR, NR_STATS };

static const char *const stat_names[NR_STATS] = {
	[MINORS] = "minor_gc_count",
	[MAJORS] = "major_gc_count",
	[PAGES] = "heap_allocated_pages",
	[COUNTED] = "malloc_increase_bytes",
	[COUNTED_LIMIT] = "malloc_increase_bytes_limit",
	[COUNTED_SINCE_MAJOR] = "oldmalloc_increase_bytes",
};

static unsigned int job_handle;
/* Another Ractor may run the job too, at the same time. */
static atomic_bool in_job, ended;

/* The job's own. */
static struct extmem_runtime *runtime;
static VALUE stat_keys[NR_STATS];
static size_t page_bytes;
static size_t measured[NR_STATS], noted[NR_STATS];
static int jobs_until_finalized;
static bool forked;

static void job(void *unused);

/* Any thread may call this, also inside malloc(). */
static void post_job(void)
{
	if (ended)
		return;
	if (rb_postponed_job_trigger)
		rb_postponed_job_trigger(job_handle);
	else
		rb_postponed_job_register_one(0, job, NULL);
}

static void reach(void *ctx, enum extmem_reach why)
{
	post_job();
}

static size_t gc_stat(enum stat which)
{
	return rb_gc_stat(stat_keys[which]);
}

/* Ruby collects by itself for the bytes that it counts, so they are part of its heap here. */
static uint64_t managed(void *ctx)
{
	for (int i = 0; i < NR_STATS; i++)
		measured[i] = gc_stat(i);
	return measured[PAGES] * page_bytes + measured[COUNTED_SINCE_MAJOR];
}

/*
 * Ruby's count and resident memory never quite agree, and the difference looks like growth.
 * So growth of less than twice what that count has moved is left to Ruby's next collection.
 * If that is long in coming, such growth adds up to a full one.
 */
static bool is_left_to_ruby(struct extmem_heap *heap)
{
	uint64_t moved = labs((long)(measured[COUNTED_SINCE_MAJOR] - noted[COUNTED_SINCE_MAJOR]));
	struct extmem_stats stats = { .size = sizeof(stats) };

	return moved >= MIN_MOVE && extmem_pending(heap) && !extmem_stats(heap, &stats) &&
	       stats.bytes <= stats.floor + 2 * moved;
}

/* Growth counts from Ruby's own last collection, which also settles a request for growth. */
static void note_progress(struct extmem_heap *heap)
{
	bool major = measured[MAJORS] != noted[MAJORS];

	if (!major && measured[MINORS] == noted[MINORS] && !is_left_to_ruby(heap))
		return;
	memcpy(noted, measured, sizeof(noted));
	extmem_collected(heap, major ? EXTMEM_FULL : EXTMEM_YOUNG);
}

/* Ruby sweeps as it needs slots, which may be never. It finishes before it is disabled. */
static void finish_sweep(void)
{
	rb_gc_disable();
	rb_gc_enable();
}

/*
 * The C API has no call for a minor collection, but an allocation that takes Ruby's count
 * over its limit starts one. Returns whether it did.
 */
static bool collect_young(void)
{
	size_t before = gc_stat(MINORS) + gc_stat(MAJORS);
	ssize_t loan;

	finish_sweep();
	loan = MAX((ssize_t)(gc_stat(COUNTED_LIMIT) - gc_stat(COUNTED)), 0) + OVER_LIMIT;
	rb_gc_adjust_memory_usage(loan);
	ruby_xfree(ruby_xmalloc(1));
	rb_gc_adjust_memory_usage(-loan);
	finish_sweep();
	return gc_stat(MINORS) + gc_stat(MAJORS) != before;
}

static enum extmem_answer collect(void *ctx, const struct extmem_request *request)
{
	bool disabled = rb_gc_enable(), allowed = !disabled || extmem_may_override(request);

	if (allowed) {
		/*
		 * Finalizers run in a job of Ruby's. Before 3.3 the job that was posted last runs
		 * first, and since then ours does. Either way, our second one comes after Ruby's.
		 */
		jobs_until_finalized = 2;
		post_job();
		if (request->kind == EXTMEM_FULL || !collect_young())
			rb_gc();
	}
	if (disabled)
		rb_gc_disable();
	return allowed ? EXTMEM_LATE : EXTMEM_DECLINED;
}

static const struct extmem_driver driver = {
	.size = sizeof(driver),
	.name = "ruby",
	.abilities = EXTMEM_CAN_YOUNG | EXTMEM_CAN_BUSY | EXTMEM_CAN_THREADS | EXTMEM_CAN_FORK,
	.flags = EXTMEM_DRIVER_SHARED,
	.reach = reach,
	.collect = collect,
	.managed = managed,
};

/* It raises an error if Ruby has another collector than its usual one. */
static VALUE find_stats(VALUE unused)
{
	VALUE constants = rb_const_get(rb_mGC, rb_intern("INTERNAL_CONSTANTS"));

	page_bytes = rb_num2ulong(rb_hash_fetch(constants, rb_id2sym(rb_intern("HEAP_PAGE_SIZE"))));
	for (int i = 0; i < NR_STATS; i++)
		stat_keys[i] = rb_id2sym(rb_intern(stat_names[i]));
	return managed(NULL);
}

static void do_nothing(void *unused)
{
}

/*
 * Before 3.3, Ruby takes a place in its queue of jobs and only then fills it. If its thread
 * looks in between, it runs what the place held before, so that has to be a function.
 */
static void prime_queue(void)
{
	for (int i = 0; !rb_postponed_job_trigger && i < PRIMED_JOBS; i++)
		rb_postponed_job_register(0, do_nothing, NULL);
}

/* The first to be registered, and so it runs after the program's own. */
static void at_exit(VALUE unused)
{
	ended = true;
	extmem_driver_locates(NULL);
	extmem_runtime_pause(runtime);
}

/* A child that only execs never runs the job. */
static void after_fork_in_child(void)
{
	forked = true;
	in_job = false;
	post_job();
}

static bool start(void)
{
	int failed;

	rb_protect(find_stats, 0, &failed);
	prime_queue();
	if (failed || extmem_runtime_create(&driver, NULL, NULL, &runtime))
		return false;
	rb_set_end_proc(at_exit, 0);
	pthread_atfork(NULL, NULL, after_fork_in_child);
	extmem_runtime_watch(runtime);
	extmem_driver_locates(ruby_locate);
	return true;
}

static void serve(void)
{
	struct extmem_heap *heap = extmem_runtime_heap(runtime);
	bool has_work;

	if (forked) {
		extmem_runtime_resume(runtime);
		extmem_driver_locates(ruby_locate);
	}
	forked = false;
	if (jobs_until_finalized && --jobs_until_finalized) {
		post_job();
		return;
	}
	extmem_heap_enter(heap);
	extmem_runtime_collected(runtime);
	has_work = extmem_runtime_sample(runtime);
	note_progress(heap);
	extmem_heap_leave(heap);
	if (has_work)
		extmem_runtime_dispatch(runtime);
}

static void job(void *unused)
{
	int saved_errno = errno;

	if (ended || atomic_exchange(&in_job, true))
		return;
	if (runtime)
		serve();
	else
		ended = !start();
	in_job = false;
	errno = saved_errno;
}

/*
 * The preload calls this inside malloc(), until it returns true. A job that is posted while
 * Ruby sets itself up would crash it, and rb_argv0 is set just after that.
 */
EXTMEM_API bool extmem_ruby_start(void)
{
	if (!rb_argv0)
		return false;
	if (rb_postponed_job_trigger)
		job_handle = rb_postponed_job_preregister(0, job, NULL);
	ended = job_handle == UINT_MAX;
	post_job();
	return true;
}
