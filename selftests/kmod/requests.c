// SPDX-License-Identifier: GPL-2.0-only
/* Whom the module asks to collect near a limit, and when it asks again. */
#include <kselftest_harness.h>
#include <poll.h>
#include <sys/mman.h>

#include "domains.h"

#define RESERVE	(16 * MiB)
#define SHORT	(8 * MiB)

static uint32_t asked_as(const struct heap *heap, enum extmem_ask ask)
{
	return __atomic_load_n(&heap->page->asked[ask], __ATOMIC_RELAXED);
}

static uint32_t asked(const struct heap *heap)
{
	return asked_as(heap, EXTMEM_ASK_MODERATE) + asked_as(heap, EXTMEM_ASK_CRITICAL);
}

/* It waits for long enough that the heap also counts as idle. */
static bool is_left_asleep(const struct heap *heap)
{
	sample(heap);
	receive_answer(heap->fd);
	return !poll(&(struct pollfd){ .fd = heap->fd, .events = POLLIN }, 1, 700);
}

static bool shows_stalled(void)
{
	return strstr(read_file("/proc/extmem/heaps"), " stalled ");
}

/* A repeat that was on its way is answered too. */
static uint32_t serve(const struct heap *heap)
{
	do {
		heap->page->served = asked(heap);
		sample(heap);
	} while (heap->page->served != asked(heap));
	return heap->page->served;
}

static void set_limit_above_use(const char *name, uint64_t bytes)
{
	uint64_t used = strtoull(read_file(cgroup_path(name, "memory.current")), NULL, 10);

	used -= summary_value("ballast");
	must(write_file(cgroup_path(name, "memory.max"), "%lu", used + bytes));
}

static void leave_room(const char *name, uint64_t room)
{
	set_limit_above_use(name, RESERVE + room);
}

static void leave_no_room(const char *name)
{
	set_limit_above_use(name, RESERVE - 4 * MiB);
}

static struct heap holder(const char *name, uint64_t resident, uint64_t reported)
{
	struct heap heap = heap_in(name, "1G");

	use_memory(resident);
	add_type(heap.page, "frame", reported, 1);
	return heap;
}

/* Returns once another process has @count heaps in the cgroup. They never answer. */
static pid_t stopped_holder(const char *name, int count, uint64_t resident, uint64_t reported)
{
	pid_t pid = spawn();

	if (pid) {
		await_stop(pid);
		return pid;
	}
	while (count--)
		holder(name, resident, reported);
	_exit(raise(SIGSTOP));
}

TEST(an_unanswered_request_comes_again_as_critical_ever_more_seldom)
{
	struct heap heap = holder("unanswered", 64 * MiB, 64 * MiB);
	uint64_t start = now_ms();

	leave_room("unanswered", SHORT);
	ASSERT_TRUE(eventually(asked_as(&heap, EXTMEM_ASK_CRITICAL) >= 4));
	EXPECT_EQ(1, asked_as(&heap, EXTMEM_ASK_MODERATE));
	EXPECT_GE(now_ms() - start, 100 + 200 + 400 + 800);
	EXPECT_TRUE(shows_stalled());

	serve(&heap);
	EXPECT_TRUE(is_left_asleep(&heap));
	EXPECT_FALSE(shows_stalled());
}

TEST(a_request_comes_again_only_while_room_is_short)
{
	struct heap heap = holder("relieved", 64 * MiB, 64 * MiB);
	uint32_t before;

	leave_room("relieved", SHORT);
	ASSERT_TRUE(eventually(asked(&heap)));
	leave_room("relieved", GiB);
	EXPECT_TRUE(is_left_asleep(&heap));

	before = asked_as(&heap, EXTMEM_ASK_CRITICAL);
	leave_room("relieved", SHORT);
	EXPECT_TRUE(eventually(asked_as(&heap, EXTMEM_ASK_CRITICAL) > before));
}

TEST(a_late_answer_to_the_first_request_ends_the_repeats)
{
	struct heap heap = holder("late", 64 * MiB, 64 * MiB);

	leave_room("late", SHORT);
	ASSERT_TRUE(eventually(asked(&heap) >= 2));
	heap.page->served = 1;
	EXPECT_TRUE(is_left_asleep(&heap));
	EXPECT_FALSE(shows_stalled());
}

TEST(heaps_that_never_answer_do_not_keep_another_from_being_asked)
{
	pid_t mute = stopped_holder("mute", 40, 4 * MiB, 4 * MiB);
	struct heap heap = holder("mute", 2 * MiB, 2 * MiB);

	leave_room("mute", SHORT);
	EXPECT_TRUE(eventually(asked_as(&heap, EXTMEM_ASK_CRITICAL) >= 2));
	end_child(mute);
}

TEST(with_no_room_a_heap_that_answered_is_asked_again_once_its_process_grows)
{
	struct heap heap = holder("grown", 64 * MiB, 64 * MiB);
	uint32_t served;

	leave_no_room("grown");
	ASSERT_TRUE(eventually(asked(&heap)));
	served = serve(&heap);
	EXPECT_TRUE(is_left_asleep(&heap));

	use_memory(3 * MiB);
	EXPECT_TRUE(within_ms(10000, asked(&heap) > served));
}

TEST(while_there_is_room_a_process_is_asked_again_before_it_is_larger_than_ever)
{
	struct heap heap = holder("refill", 32 * MiB, 0);
	char *batch = touch_memory(16 * MiB);
	uint32_t served;

	leave_room("refill", SHORT);
	ASSERT_TRUE(eventually(asked(&heap)));
	madvise(batch, 16 * MiB, MADV_DONTNEED);
	served = serve(&heap);
	ASSERT_TRUE(is_left_asleep(&heap));

	memset(batch, 1, 16 * MiB);
	EXPECT_TRUE(within_ms(10000, asked(&heap) > served));
}

TEST(what_a_process_refills_before_its_answer_is_seen_counts_as_growth)
{
	struct heap heap = holder("early", 32 * MiB, 0);
	char *batch = touch_memory(16 * MiB);

	leave_room("early", SHORT);
	ASSERT_TRUE(eventually(asked(&heap)));
	madvise(batch, 16 * MiB, MADV_DONTNEED);
	sample(&heap);
	memset(batch, 1, 16 * MiB);
	sample(&heap);
	heap.page->served = asked(&heap);
	EXPECT_TRUE(eventually(asked_as(&heap, EXTMEM_ASK_MODERATE) > 1));
}

TEST(where_room_never_comes_a_process_that_only_refills_what_it_trimmed_rests)
{
	struct heap heap = holder("rest", 32 * MiB, 0);
	char *batch = touch_memory(2 * MiB);
	uint64_t end;
	uint32_t before;

	set_limit_above_use("rest", RESERVE / 4);
	ASSERT_TRUE(eventually(asked(&heap)));
	serve(&heap);
	ASSERT_TRUE(is_left_asleep(&heap));

	/* Each rest is a quarter longer than the last, so from 0.7 s to 2.7 s there are six. */
	before = asked(&heap);
	for (end = now_ms() + 2000; now_ms() < end;) {
		madvise(batch, 2 * MiB, MADV_DONTNEED);
		serve(&heap);
		memset(batch, 1, 2 * MiB);
		sample(&heap);
	}
	EXPECT_GE(asked(&heap) - before, 1);
	EXPECT_LE(asked(&heap) - before, 8);
}

TEST(with_no_room_what_a_heap_once_freed_does_not_hide_its_process)
{
	struct heap heap = holder("stale", 64 * MiB, 0);

	heap.page->high_water = 200 * MiB;
	leave_no_room("stale");
	do {
		heap.page->types[0].bytes++;
		sample(&heap);
	} while (!asked(&heap) && heap.page->types[0].bytes < 20);
	EXPECT_NE(0, asked(&heap));
}

TEST(a_lower_limit_that_leaves_room_wakes_nobody)
{
	struct heap heap = holder("lowered", 64 * MiB, 64 * MiB);

	ASSERT_TRUE(is_left_asleep(&heap));
	sample(&heap);
	leave_room("lowered", 32 * MiB);
	EXPECT_TRUE(is_left_asleep(&heap));
	EXPECT_EQ(0, asked(&heap));
}

TEST(an_idle_heap_that_reports_nothing_is_asked_only_near_the_limit)
{
	struct heap heap = holder("silent", 64 * MiB, 0);
	uint32_t served;

	EXPECT_TRUE(is_left_asleep(&heap));
	EXPECT_EQ(0, asked(&heap));
	leave_room("silent", SHORT);
	ASSERT_TRUE(eventually(asked_as(&heap, EXTMEM_ASK_MODERATE)));
	served = serve(&heap);
	EXPECT_TRUE(is_left_asleep(&heap));

	use_memory(6 * MiB);
	EXPECT_TRUE(within_ms(10000, asked(&heap) > served));
}

/* Its total differs at every sample. Returns how often it has been asked. */
static uint32_t charge_a_little(const struct heap *heap)
{
	heap->page->types[0].bytes++;
	heap->page->floor = heap->page->types[0].bytes;
	sample(heap);
	return asked(heap);
}

TEST(a_busy_heap_that_reports_a_hundredth_is_asked_once)
{
	struct heap heap = holder("busy", 64 * MiB, 64 * MiB / 100);
	uint32_t served;

	leave_room("busy", SHORT);
	ASSERT_TRUE(eventually(charge_a_little(&heap)));
	served = serve(&heap);
	for (int i = 0; i < 20; i++)
		EXPECT_EQ(served, charge_a_little(&heap));
}

TEST(with_no_room_a_busy_heap_is_asked_though_it_reports_all_as_alive)
{
	struct heap heap = holder("alive", 64 * MiB, 128 * MiB);

	charge_a_little(&heap);
	leave_no_room("alive");
	EXPECT_TRUE(eventually(charge_a_little(&heap)));
}

TEST(a_heap_that_only_observes_is_never_asked)
{
	struct heap heap = holder("observer", 64 * MiB, 0);

	heap.page->flags = EXTMEM_HEAP_F_OBSERVE;
	leave_no_room("observer");
	EXPECT_TRUE(is_left_asleep(&heap));
	EXPECT_EQ(0, asked(&heap));
}

TEST(a_heap_that_reports_is_asked_before_a_larger_one_that_does_not)
{
	pid_t silent = stopped_holder("order", 1, 96 * MiB, 0);
	struct heap heap = holder("order", 8 * MiB, 8 * MiB);
	const char *first;

	ASSERT_TRUE(is_left_asleep(&heap));
	start_tracing();
	leave_room("order", SHORT);
	EXPECT_TRUE(eventually(asked(&heap) && proc_value("heaps", 0, "asked") > 0));
	stop_tracing();

	first = strstr(read_file(TRACING "trace"), "extmem_request: id=");
	ASSERT_NE(NULL, first);
	EXPECT_EQ(heap.id, strtoull(strchr(first, '=') + 1, NULL, 10));
	end_child(silent);
}

TEST_HARNESS_MAIN
