// SPDX-License-Identifier: GPL-2.0-only
/* Deferred collection: violations, zones, slices, the valve, verify mode and seeds. */
#include <kselftest_harness.h>
#include <sys/resource.h>

#include "runtime.h"

static int result;

static void *poll_here(void *unused)
{
	result = extmem_poll_at(rt.heap, "loop");
	return NULL;
}

static void poll_in_wake(void *ctx)
{
	poll_here(NULL);
}

static uint64_t poll_in_estimate(void *object)
{
	poll_here(NULL);
	return 1;
}

static enum extmem_answer poll_in_collect(struct runtime *runtime)
{
	poll_here(NULL);
	return EXTMEM_DONE;
}

static void plant_on_other_thread(void)
{
	runtime_start(&rt);
	make_garbage(5 * MiB);
	on_thread(poll_here, NULL);
}

static void plant_in_wake(void)
{
	rt.opts.wake = poll_in_wake;
	runtime_start(&rt);
	make_garbage(5 * MiB);
}

static void plant_in_counted_allocation(void)
{
	rt.opts.wake = poll_in_wake;
	runtime_start(&rt);
	extmem_free(extmem_malloc(rt.type, 5 * MiB));
}

static void plant_in_estimator(void)
{
	runtime_start(&rt);
	make_garbage(5 * MiB);
	extmem_own(&rt.garbage[1],
		   type_in(rt.heap, "image",
			   (struct extmem_type_opts){ .estimate = poll_in_estimate }),
		   NULL);
}

static void plant_in_collect(void)
{
	rt.on_collect = poll_in_collect;
	runtime_start(&rt);
	make_garbage(5 * MiB);
	extmem_poll(rt.heap);
	rt.collections--;
}

static void plant_own_collection_in_zone(void)
{
	runtime_start(&rt);
	extmem_inhibit(rt.heap);
	result = extmem_check_site(rt.heap, "loop");
}

FIXTURE(sabotage) {};
FIXTURE_SETUP(sabotage) {}
FIXTURE_TEARDOWN(sabotage) {}

FIXTURE_VARIANT(sabotage) {
	void (*plant)(void);
	int error;
	const char *message;
};

#define SABOTAGE(name, ...)	FIXTURE_VARIANT_ADD(sabotage, name) { plant_##name, __VA_ARGS__ }

SABOTAGE(on_other_thread, EPERM, "ran on a thread that does not hold the heap");
SABOTAGE(in_wake, EDEADLK, "ran inside an allocation point");
SABOTAGE(in_counted_allocation, EDEADLK, "ran inside an allocation point");
SABOTAGE(in_estimator, EDEADLK, "ran inside an allocation point");
SABOTAGE(in_collect, EDEADLK, "ran inside a collection");
SABOTAGE(own_collection_in_zone, EDEADLK, "collects inside a zone");

TEST_F(sabotage, is_refused_and_counted)
{
	variant->plant();
	EXPECT_EQ(-variant->error, result);
	EXPECT_EQ(1, stats().violations);
	EXPECT_EQ(0, rt.collections);
}

/* Returns what it printed as it aborted. */
static const char *abort_message(void (*plant)(void))
{
	int ends[2];
	pid_t pid;

	must(!pipe(ends));
	pid = spawn();
	if (!pid) {
		dup2(ends[1], STDERR_FILENO);
		setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
		setenv("EXTMEM_VERIFY", "1", 1);
		plant();
		_exit(0);
	}
	close(ends[1]);
	must(reap(pid) == 128 + SIGABRT);
	return read_fd(ends[0]);
}

TEST_F(sabotage, aborts_in_verify_mode_and_names_the_site)
{
	const char *message = abort_message(variant->plant);

	EXPECT_NE(NULL, strstr(message, "\"loop\" on heap \"heap\""));
	EXPECT_NE(NULL, strstr(message, variant->message));
}

static const char *const sites[] = { "back edge", NULL };

static void plant_undeclared_site(void)
{
	rt.opts.sites = sites;
	runtime_start(&rt);
	must(!extmem_poll_at(rt.heap, "back edge"));
	poll_here(NULL);
}

TEST(an_undeclared_site_aborts_only_in_verify_mode)
{
	EXPECT_NE(NULL, strstr(abort_message(plant_undeclared_site),
			       "\"loop\" on heap \"heap\" is not a declared site"));
	plant_undeclared_site();
	EXPECT_EQ(0, stats().violations + stats().verified_polls);
}

TEST(verify_mode_counts_every_poll)
{
	setenv("EXTMEM_VERIFY", "yes", 1);
	rt.opts.sites = sites;
	runtime_start(&rt);
	for (int i = 0; i < 100; i++)
		if (extmem_pending(rt.heap))
			extmem_poll_at(rt.heap, "back edge");
	EXPECT_EQ(100, stats().verified_polls);
}

static void *dispatch_and_reserve(void *unused)
{
	extmem_dispatch(rt.heap);
	result = extmem_reserve(rt.heap, 1);
	return NULL;
}

static void *enter_and_poll(void *unused)
{
	rt.thread = pthread_self();
	extmem_heap_enter(rt.heap);
	poll_here(NULL);
	extmem_heap_leave(rt.heap);
	return NULL;
}

TEST(every_safe_point_belongs_to_the_holder_which_may_change)
{
	runtime_start(&rt);
	make_garbage(5 * MiB);
	on_thread(dispatch_and_reserve, NULL);
	EXPECT_EQ(-EPERM, result);
	EXPECT_EQ(2, stats().violations);
	on_thread(enter_and_poll, NULL);
	EXPECT_EQ(1, result);
	EXPECT_EQ(-EPERM, extmem_poll(rt.heap));
}

TEST(zones_nest_and_leave_the_request_to_the_next_poll)
{
	runtime_start(&rt);
	extmem_inhibit(rt.heap);
	extmem_inhibit(rt.heap);
	EXPECT_EQ(EXTMEM_OK, make_garbage(100 * MiB));
	extmem_allow(rt.heap);
	EXPECT_EQ(0, extmem_poll(rt.heap));
	EXPECT_NE(0, extmem_dispatch(rt.heap));
	EXPECT_FALSE(readable_within(0));
	extmem_allow(rt.heap);
	EXPECT_EQ(0, rt.collections);
	EXPECT_EQ(100 * MiB, stats().zone_bytes);
	EXPECT_TRUE(loop_until_collections(1));
	extmem_allow(rt.heap);
	EXPECT_EQ(1, stats().violations);
}

static enum extmem_answer three_slices(struct runtime *runtime)
{
	if (runtime->collections % 3 && runtime->request.level == EXTMEM_MODERATE)
		return EXTMEM_MORE;
	runtime_finalize(runtime);
	return EXTMEM_DONE;
}

TEST(a_poll_serves_one_slice_until_the_slack_is_used)
{
	rt.opts.slice_ns = 1000;
	rt.on_collect = three_slices;
	runtime_start(&rt);
	make_garbage(5 * MiB);
	for (int slice = 0; slice < 3; slice++) {
		EXPECT_TRUE(extmem_pending(rt.heap));
		EXPECT_EQ(1, extmem_poll(rt.heap));
		EXPECT_EQ(slice > 0, rt.request.resumed);
		EXPECT_EQ(1000, rt.request.budget_ns);
	}
	EXPECT_FALSE(extmem_pending(rt.heap));
	EXPECT_EQ(2, stats().slices);
	EXPECT_EQ(1, stats().collections);

	make_garbage(16 * MiB);
	extmem_poll(rt.heap);
	make_garbage(65 * MiB);
	extmem_poll(rt.heap);
	EXPECT_EQ(EXTMEM_CRITICAL, rt.request.level);
	EXPECT_EQ(0, rt.request.budget_ns);
	EXPECT_EQ(65 * MiB, rt.request.grown);
}

TEST(a_parked_cycle_is_continued_by_the_next_poll)
{
	runtime_start(&rt);
	extmem_park(rt.heap);
	EXPECT_EQ(0, rt.collections);
	EXPECT_EQ(1, extmem_poll(rt.heap));
	EXPECT_TRUE(rt.request.resumed);
	EXPECT_EQ(EXTMEM_REASON_PARKED, rt.request.reason);
}

static void conservative(void *ctx)
{
	runtime_finalize(ctx);
}

TEST(the_valve_opens_only_when_a_poll_is_overdue)
{
	rt.opts.conservative = conservative;
	runtime_start(&rt);
	make_garbage(5 * MiB);
	EXPECT_EQ(EXTMEM_PENDING, make_garbage(64 * MiB));
	EXPECT_EQ(0, extmem_valve(rt.heap));
	EXPECT_EQ(EXTMEM_OVERDUE, make_garbage(1));
	extmem_inhibit(rt.heap);
	EXPECT_EQ(0, extmem_valve(rt.heap));
	extmem_allow(rt.heap);
	EXPECT_EQ(1, extmem_valve(rt.heap));
	EXPECT_EQ(0, stats().bytes + stats().valve_in_cycle + rt.collections);
	EXPECT_EQ(64 * MiB + 1, stats().max_poll_wait_bytes);

	extmem_park(rt.heap);
	EXPECT_EQ(EXTMEM_OVERDUE, make_garbage(65 * MiB));
	EXPECT_EQ(1, extmem_valve(rt.heap));
	EXPECT_EQ(2, stats().valve_firings);
	EXPECT_EQ(1, stats().valve_in_cycle);
}

TEST(there_is_no_valve_without_a_conservative_collection)
{
	runtime_start(&rt);
	make_garbage(5 * MiB);
	EXPECT_EQ(EXTMEM_OVERDUE, make_garbage(65 * MiB));
	EXPECT_EQ(-EOPNOTSUPP, extmem_valve(rt.heap));
}

/* Which of 64 polls collect. */
static uint64_t pattern_of(const char *seed)
{
	uint64_t pattern = 0;
	int ends[2];

	must(!pipe(ends));
	if (!spawn()) {
		setenv("EXTMEM_SEED", seed, 1);
		runtime_start(&rt);
		for (int i = 0; i < 64; i++)
			pattern = pattern << 1 | (extmem_pending(rt.heap) && extmem_poll(rt.heap));
		_exit(write(ends[1], &pattern, sizeof(pattern)) < 0);
	}
	must(read(ends[0], &pattern, sizeof(pattern)) > 0 && wait(NULL) > 0);
	return pattern;
}

TEST(a_seed_collects_at_the_same_random_polls)
{
	EXPECT_NE(0, pattern_of("42"));
	EXPECT_EQ(pattern_of("42"), pattern_of(" 42\r\n"));
	EXPECT_NE(pattern_of("42"), pattern_of("43"));
}

TEST_HARNESS_MAIN
