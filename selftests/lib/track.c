// SPDX-License-Identifier: GPL-2.0-only
/* Borrowed objects. The tests named charged_* are those that need tracking to be on. */
#include <kselftest_harness.h>

#include "runtime.h"

struct frame {
	atomic_uint refs;
	uint64_t bytes;
	int checks;
	struct extmem_charge charge;
	void (*during_check)(struct frame *frame);
};

static struct extmem_type *lent;

static uint64_t estimate(void *object)
{
	return ((struct frame *)object)->bytes;
}

static bool sole_owner(void *object, unsigned int refs)
{
	struct frame *frame = object;

	frame->checks++;
	if (frame->during_check)
		frame->during_check(frame);
	return frame->refs == refs;
}

static void start(void)
{
	runtime_start(&rt);
	lent = type_in(rt.heap, "lent", (struct extmem_type_opts){ 0, estimate, sole_owner });
}

/* The lender and the wrapper each hold a reference. */
static void *lend(void *object)
{
	struct frame *frame = object;

	frame->refs = 2;
	frame->bytes = FRAME;
	must(!extmem_track(&frame->charge, lent, frame));
	return NULL;
}

static bool loop_until_bytes(uint64_t bytes)
{
	while (stats().bytes != bytes && stats().candidates && readable_within(20000))
		extmem_dispatch(rt.heap);
	return stats().bytes == bytes;
}

static enum extmem_answer slice_until_critical(struct runtime *runtime)
{
	if (runtime->request.level != EXTMEM_CRITICAL)
		return EXTMEM_MORE;
	runtime_finalize(runtime);
	return EXTMEM_DONE;
}

TEST(charged_between_two_slices_uses_up_the_slack)
{
	struct frame frame = { 0 };

	rt.opts.slice_ns = 1000;
	rt.on_collect = slice_until_critical;
	start();
	make_garbage(5 * MiB);
	extmem_poll(rt.heap);
	lend(&frame);
	frame.bytes = 100 * MiB;
	frame.refs--;
	extmem_dispatch(rt.heap);
	EXPECT_EQ(EXTMEM_CRITICAL, rt.request.level);
	extmem_release(&frame.charge);
	runtime_end(&rt);
}

TEST(charged_after_the_check_and_not_before)
{
	struct frame frame = { 0 };

	start();
	lend(&frame);
	EXPECT_EQ(0, stats().bytes);
	frame.refs--;
	extmem_poll(rt.heap);
	EXPECT_EQ(0, stats().bytes + frame.checks);
	extmem_dispatch(rt.heap);
	EXPECT_EQ(FRAME, stats().bytes);
	EXPECT_EQ(FRAME, extmem_get(&frame.charge));
	extmem_release(&frame.charge);
	EXPECT_EQ(0, stats().bytes + stats().candidates);
	runtime_end(&rt);
}

TEST(charged_16_ms_after_another_thread_records_it)
{
	struct frame frames[2] = { 0 };
	uint64_t recorded;

	start();
	EXPECT_FALSE(readable_within(0));
	recorded = now_ms();
	for (int i = 0; i < 2; i++) {
		on_thread(lend, &frames[i]);
		frames[i].refs--;
	}
	EXPECT_LE(extmem_heap_timeout(rt.heap), 20);
	ASSERT_TRUE(stats().candidates && readable_within(20000));
	/* The wake is put off by 4 ms, to cover the candidates that follow. */
	EXPECT_GE(now_ms() - recorded, 20);
	EXPECT_TRUE(loop_until_bytes(2 * FRAME));
	EXPECT_EQ(1, frames[1].checks);
}

TEST(charged_through_a_view_until_the_last_goes)
{
	struct extmem_charge view = { 0 };
	struct frame frame = { 0 };

	start();
	lend(&frame);
	ASSERT_EQ(0, extmem_view(&view, &frame.charge));
	extmem_dispatch(rt.heap);
	extmem_release(&frame.charge);
	EXPECT_EQ(FRAME, stats().bytes);
	extmem_release(&view);
	EXPECT_EQ(0, stats().bytes);
	runtime_end(&rt);
}

TEST(charged_in_the_end_when_native_code_lets_go_late)
{
	struct frame frame = { 0 };
	uint64_t began = now_ms();

	start();
	lend(&frame);
	while (frame.checks < 6 && stats().candidates && readable_within(20000))
		extmem_dispatch(rt.heap);
	/* 32 + 64 + 128 + 256 + 512 */
	EXPECT_GE(now_ms() - began, 992);
	frame.refs--;
	EXPECT_TRUE(loop_until_bytes(FRAME));
}

TEST(charged_up_to_the_bound_in_a_burst)
{
	static struct frame frames[4100];
	int refused = 0;

	start();
	extmem_heap_leave(rt.heap);
	for (size_t i = 0; i < ARRAY_SIZE(frames); i++) {
		frames[i] = (struct frame){ .refs = 1, .bytes = 10 };
		refused += extmem_track(&frames[i].charge, lent, &frames[i]) == -ENOBUFS;
	}
	EXPECT_EQ(4, refused);
	EXPECT_EQ(4, stats().candidate_overflows);
	EXPECT_EQ(0, extmem_heap_timeout(rt.heap));
	extmem_heap_enter(rt.heap);
	extmem_dispatch(rt.heap);
	EXPECT_EQ(40960, stats().bytes);
}

TEST(charged_in_place_of_one_that_has_long_been_shared)
{
	struct frame old = { 0 }, new = { 0 };

	rt.opts.max_candidates = 1;
	start();
	lend(&old);
	extmem_dispatch(rt.heap);
	lend(&new);
	new.refs--;
	EXPECT_TRUE(loop_until_bytes(FRAME));
	EXPECT_EQ(1, stats().candidate_overflows);
	extmem_release(&old.charge);
	extmem_release(&new.charge);
	runtime_end(&rt);
}

TEST(charged_in_the_heap_that_a_candidate_moved_to)
{
	struct frame frame = { 0 };
	static struct runtime other;

	runtime_start(&other);
	start();
	frame = (struct frame){ .refs = 1, .bytes = FRAME };
	extmem_track(&frame.charge,
		     type_in(other.heap, "lent",
			     (struct extmem_type_opts){ 0, estimate, sole_owner }),
		     &frame);
	EXPECT_EQ(EXTMEM_OK, extmem_move(&frame.charge, lent));
	EXPECT_TRUE(loop_until_bytes(FRAME));
	EXPECT_EQ(EXTMEM_OK, extmem_move(&frame.charge, other.type));
	EXPECT_EQ(FRAME, stats_of(other.heap).bytes);
	EXPECT_EQ(0, stats().bytes);
}

TEST(one_that_native_code_keeps_or_that_is_empty_is_not_charged)
{
	struct frame kept = { 0 }, empty = { 0 };

	start();
	lend(&kept);
	lend(&empty);
	empty.refs = 1;
	empty.bytes = 0;
	extmem_dispatch(rt.heap);
	EXPECT_EQ(0, stats().bytes + stats().objects);
	EXPECT_LE(stats().candidates, 1);
}

TEST(a_dead_or_sized_wrapper_is_dropped_without_touching_the_object)
{
	struct frame dead = { 0 }, sized = { 0 };

	start();
	lend(&dead);
	lend(&sized);
	extmem_release(&dead.charge);
	extmem_set(&sized.charge, lent, 5);
	extmem_dispatch(rt.heap);
	EXPECT_EQ(0, dead.checks + sized.checks + stats().candidates);
	EXPECT_EQ(5, stats().bytes);
}

static struct frame neighbours[2];

static void run_finalizers(struct frame *frame)
{
	extmem_release(&frame->charge);
	extmem_release(&neighbours[0].charge);
	lend(&neighbours[1]);
}

TEST(finalizers_may_record_and_release_during_a_check)
{
	struct frame frame = { .during_check = run_finalizers };

	start();
	lend(&frame);
	lend(&neighbours[0]);
	frame.refs--;
	extmem_dispatch(rt.heap);
	EXPECT_EQ(0, stats().bytes + neighbours[0].checks);
	runtime_end(&rt);
	extmem_release(&neighbours[1].charge);
}

static struct extmem_charge racing_view;

static void *drop_view(void *frame)
{
	extmem_release(&racing_view);
	((struct frame *)frame)->refs--;
	return NULL;
}

static void drop_view_elsewhere(struct frame *frame)
{
	on_thread(drop_view, frame);
}

TEST(a_view_released_during_a_check_cannot_make_it_charge_wrongly)
{
	struct frame frame = { .during_check = drop_view_elsewhere };

	start();
	lend(&frame);
	frame.refs++;
	extmem_view(&racing_view, &frame.charge);
	extmem_dispatch(rt.heap);
	EXPECT_EQ(0, stats().bytes);
}

static atomic_bool stop;

static void *lend_and_free(void *unused)
{
	for (int i = 0; i < 3000; i++) {
		struct frame *frame = calloc(1, sizeof(*frame));

		*frame = (struct frame){ .refs = 1 + i % 2, .bytes = 10 };
		extmem_track(&frame->charge, lent, frame);
		/* Past the bound, so that the check comes at once. */
		extmem_track(&racing_view, lent, frame);
		extmem_release(&racing_view);
		usleep(i % 50);
		extmem_release(&frame->charge);
		free(frame);
	}
	stop = true;
	return NULL;
}

TEST(an_object_may_be_freed_on_another_thread_as_soon_as_it_is_released)
{
	pthread_t thread;

	rt.opts.max_candidates = 1;
	start();
	pthread_create(&thread, NULL, lend_and_free, NULL);
	while (!stop)
		extmem_dispatch(rt.heap);
	pthread_join(thread, NULL);
	EXPECT_EQ(0, stats().bytes + stats().candidates);
	runtime_end(&rt);
}

TEST_HARNESS_MAIN
