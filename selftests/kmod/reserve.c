// SPDX-License-Identifier: GPL-2.0-only
/* Room that is kept for large allocations, and memory that nobody reports. */
#include <kselftest_harness.h>

#include "domains.h"

static int reserve(const struct heap *heap, uint64_t bytes)
{
	return request(heap->fd, EXTMEM_CMD_RESERVE, 0, EXTMEM_A_BYTES, bytes);
}

TEST(the_same_room_is_promised_to_nobody_else_until_the_next_charge)
{
	struct heap one = heap_in("promised", "256M"), other = new_heap();

	ASSERT_EQ(0, reserve(&one, 128 * MiB));
	EXPECT_EQ(-ENOSPC, reserve(&other, 128 * MiB));
	EXPECT_NE(NULL, strstr(answer.sentence, "not that much room"));
	EXPECT_LE(other.page->ceiling, 112 * MiB);
	add_type(one.page, "frame", 1, 1);
	EXPECT_EQ(0, reserve(&other, 128 * MiB));
}

TEST(a_promise_lapses_after_a_second)
{
	struct heap one = heap_in("lapsing", "256M"), other = new_heap();
	uint64_t start = now_ms();

	ASSERT_EQ(0, reserve(&one, 128 * MiB));
	EXPECT_TRUE(eventually(!reserve(&other, 128 * MiB)));
	EXPECT_GE(now_ms() - start, 999);
}

TEST(what_has_been_taken_of_a_promise_counts_once)
{
	struct heap one = heap_in("taken", "96M"), other = new_heap();

	ASSERT_EQ(0, reserve(&one, 24 * MiB));
	use_memory(24 * MiB);
	EXPECT_EQ(0, reserve(&other, 44 * MiB));
}

TEST(a_promise_keeps_another_cgroup_from_no_more_than_an_equal_part)
{
	struct heap modest;
	pid_t greedy;

	cgroup_make("tenants", "256M");
	modest = heap_in("tenants/modest", "max");
	greedy = spawn();
	if (!greedy) {
		struct heap heap = heap_in("tenants/greedy", "max");

		must(!reserve(&heap, 230 * MiB));
		_exit(raise(SIGSTOP));
	}
	await_stop(greedy);
	EXPECT_EQ(0, reserve(&modest, 100 * MiB));
	end_child(greedy);
}

TEST(promises_that_replace_one_another_do_not_add_up_on_the_host)
{
	struct heap heap = heap_in("repeated", "512M");

	for (int i = 0; i < 20; i++)
		ASSERT_EQ(0, reserve(&heap, 400 * MiB));
	cgroup_join("");
	EXPECT_EQ(0, reserve(&heap, 800 * MiB));
}

TEST(more_than_the_room_is_refused)
{
	struct heap heap = heap_in("refused", "64M");

	EXPECT_EQ(-ENOSPC, reserve(&heap, 64 * MiB));
	EXPECT_EQ(-ENOSPC, reserve(&heap, UINT64_MAX));
	EXPECT_EQ(-EINVAL, request(heap.fd, EXTMEM_CMD_RESERVE, 0, 0, 0));
	EXPECT_EQ(-ENOENT, query(EXTMEM_CMD_RESERVE, 0, EXTMEM_A_BYTES, 1));
}

TEST(a_busy_heaps_step_comes_off_the_room_up_to_what_is_resident)
{
	struct heap heap = heap_in("stepping", "128M");

	use_memory(24 * MiB);
	heap.page->headroom = GiB;
	heap.page->step = 1ULL << 40;
	add_type(heap.page, "frame", 1, 1);
	sample(&heap);
	EXPECT_LE(heap.page->ceiling, heap.page->room - 23 * MiB);
	EXPECT_GE(heap.page->ceiling, 16 * MiB);
}

TEST(a_process_shows_what_its_heaps_do_not_report)
{
	struct heap one = new_heap(), other = new_heap();
	int64_t expected = proc_value("processes", 0, "unreported_bytes") + 40 * MiB;

	use_memory(64 * MiB);
	add_type(one.page, "frame", 10 * MiB, 1);
	add_type(other.page, "frame", 14 * MiB, 1);
	EXPECT_LE(llabs(proc_value("processes", 0, "unreported_bytes") - expected), 3 * MiB);
	sample(&one);
	ASSERT_EQ(0, query(EXTMEM_CMD_HEAP_GET, 0, EXTMEM_A_ID, one.id));
	EXPECT_LE(llabs((int64_t)answer.rows[0].value[EXTMEM_A_UNREPORTED_BYTES] - expected),
		  3 * MiB);
}

TEST_HARNESS_MAIN
