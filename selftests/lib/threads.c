// SPDX-License-Identifier: GPL-2.0-only
/* Charges from many threads, from finalizers, under a runtime's lock, and across fork(). */
#include <kselftest_harness.h>

#include "runtime.h"

#define THREADS	4

static pthread_mutex_t runtime_lock = PTHREAD_MUTEX_INITIALIZER;
static __thread bool charging;
static atomic_bool stop;
static atomic_long made;
static pthread_t threads[THREADS];

static void charge_briefly(uint64_t bytes)
{
	struct extmem_charge charge = { 0 };

	charging = true;
	extmem_set(&charge, rt.type, bytes);
	extmem_release(&charge);
	charging = false;
}

static void start_threads(void *(*run)(void *))
{
	for (int i = 0; i < THREADS; i++)
		must(!pthread_create(&threads[i], NULL, run, NULL));
}

static void stop_threads(void)
{
	stop = true;
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
}

static void *charge_under_lock(void *unused)
{
	while (!stop) {
		charge_briefly(100);
		pthread_mutex_lock(&runtime_lock);
		charge_briefly(FRAME);
		pthread_mutex_unlock(&runtime_lock);
	}
	return NULL;
}

static enum extmem_answer collect_under_lock(struct runtime *runtime)
{
	must(!charging);
	pthread_mutex_lock(&runtime_lock);
	charge_briefly(FRAME);
	runtime_finalize(runtime);
	pthread_mutex_unlock(&runtime_lock);
	return EXTMEM_DONE;
}

TEST(reentry)
{
	rt.opts.headroom = 1;
	rt.on_collect = collect_under_lock;
	runtime_start(&rt);
	start_threads(charge_under_lock);
	while (rt.collections < 2000) {
		pthread_mutex_lock(&runtime_lock);
		charging = true;
		make_garbage(FRAME);
		charging = false;
		pthread_mutex_unlock(&runtime_lock);
		extmem_poll(rt.heap);
	}
	stop_threads();
	runtime_finalize(&rt);
	EXPECT_EQ(0, stats().bytes + stats().objects + stats().violations);
	runtime_end(&rt);
}

static void *charge_once(void *charge)
{
	must(extmem_set(charge, rt.type, 5 * MiB) == EXTMEM_PENDING);
	return NULL;
}

TEST(another_thread_s_charge_wakes_the_loop)
{
	runtime_start(&rt);
	EXPECT_FALSE(readable_within(0));
	on_thread(charge_once, &rt.garbage[rt.nr_garbage++]);
	EXPECT_EQ(1, (int)rt.wakes);
	EXPECT_TRUE(loop_until_collections(1));
	EXPECT_EQ(0, stats().bytes);
	runtime_end(&rt);
}

static atomic_int wake_stage;

static void slow_wake(void *ctx)
{
	wake_stage = 1;
	usleep(100000);
	wake_stage = 2;
}

static void *charge_and_release(void *unused)
{
	charge_briefly(5 * MiB);
	return NULL;
}

TEST(destroy_waits_for_a_wake_in_flight)
{
	rt.opts.wake = slow_wake;
	runtime_start(&rt);
	pthread_create(threads, NULL, charge_and_release, NULL);
	ASSERT_TRUE(eventually(wake_stage));
	extmem_heap_destroy(rt.heap);
	EXPECT_EQ(2, (int)wake_stage);
	pthread_join(threads[0], NULL);
}

static void *charge_until_shutdown(void *unused)
{
	struct extmem_charge charges[8] = { 0 };

	for (int i = 0; extmem_set(&charges[i % 8], rt.type, MiB) >= 0; i++)
		made++;
	extmem_heap_unref(rt.heap);
	for (int i = 0; i < 8; i++)
		extmem_release(&charges[i]);
	return NULL;
}

TEST(a_heap_may_end_under_threads_that_charge)
{
	for (int round = 0; round < 50; round++) {
		made = 0;
		runtime_start(&rt);
		for (int i = 0; i < THREADS; i++)
			extmem_heap_ref(rt.heap);
		start_threads(charge_until_shutdown);
		ASSERT_TRUE(eventually(made > 100));
		extmem_heap_destroy(rt.heap);
		stop_threads();
	}
	EXPECT_EQ(NULL, strstr(read_file("/proc/self/maps"), "memfd:extmem"));
}

/* A sanitizer's own allocator is not safe across fork() in a program with threads. */
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)

static void *use_every_lock(void *unused)
{
	struct extmem_charge charge = { 0 };
	struct extmem_type *type;

	while (!stop) {
		charge_briefly(5 * MiB);
		extmem_share(&charge, rt.type, &stop, FRAME);
		extmem_release(&charge);
		extmem_free_later(extmem_malloc(rt.type, 8 * KiB));
		extmem_type(rt.heap, "frame", NULL, &type);
		usleep(100);
	}
	return NULL;
}

static void use_heap_as_child(struct extmem_charge *plain, struct extmem_charge *shared)
{
	struct extmem_charge own = { 0 };

	must(!extmem_pending(rt.heap) && !extmem_get(plain) && !extmem_get(shared));
	extmem_release(plain);
	must(extmem_share(&own, rt.type, plain, 7) == EXTMEM_OK);
	extmem_release(shared);
	must(make_garbage(5 * MiB) == EXTMEM_PENDING && extmem_poll(rt.heap) == 1);
	must(stats().bytes == 7 && stats().collections == 1);
	extmem_heap_destroy(rt.heap);
	extmem_release(&own);
	_exit(0);
}

TEST(prefork)
{
	struct extmem_charge plain = { 0 }, shared = { 0 };

	runtime_start(&rt);
	extmem_set(&plain, rt.type, 1000);
	extmem_share(&shared, rt.type, &plain, 234);
	start_threads(use_every_lock);
	for (int i = 0; i < 1000; i++) {
		pid_t pid = spawn();

		if (!pid)
			use_heap_as_child(&plain, &shared);
		ASSERT_EQ(0, reap(pid));
		extmem_poll(rt.heap);
	}
	stop_threads();
	EXPECT_TRUE(eventually(stats().bytes == 1234));
}

static pid_t forked;

static enum extmem_answer fork_in_finalizer(struct runtime *runtime)
{
	forked = spawn();
	runtime_finalize(runtime);
	return EXTMEM_DONE;
}

TEST(a_finalizer_may_fork)
{
	rt.on_collect = fork_in_finalizer;
	runtime_start(&rt);
	make_garbage(5 * MiB);
	EXPECT_EQ(1, extmem_poll(rt.heap));
	if (!forked) {
		rt.on_collect = NULL;
		_exit(make_garbage(5 * MiB) != EXTMEM_PENDING || !loop_until_collections(2));
	}
	EXPECT_EQ(0, reap(forked));
}

#endif

TEST_HARNESS_MAIN
