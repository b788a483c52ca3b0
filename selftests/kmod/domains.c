// SPDX-License-Identifier: GPL-2.0-only
/* Room, ceilings and requests under real cgroups. */
#include <kselftest_harness.h>
#include <poll.h>

#include "domains.h"

TEST(with_no_heap_only_the_host_is_shown)
{
	ASSERT_EQ(1, dump(EXTMEM_CMD_DOMAIN_GET));
	EXPECT_TRUE(answer.rows[0].has[EXTMEM_A_HOST]);
	EXPECT_GT(answer.rows[0].value[EXTMEM_A_ROOM], 256 * MiB);
	EXPECT_LT(answer.rows[0].value[EXTMEM_A_ROOM], answer.rows[0].value[EXTMEM_A_LIMIT]);
}

TEST(the_first_ceiling_comes_from_the_tightest_ancestor)
{
	struct heap heap;

	cgroup_make("outer", "128M");
	cgroup_make("outer/middle", "max");
	heap = heap_in("outer/middle/inner", "512M");
	EXPECT_GT(heap.page->room, 100 * MiB);
	EXPECT_LE(heap.page->room, 112 * MiB);
	EXPECT_LE(heap.page->ceiling, heap.page->room);

	ASSERT_EQ(3, dump(EXTMEM_CMD_DOMAIN_GET));
	EXPECT_STREQ("/outer", answer.rows[1].cgroup);
	EXPECT_EQ(128 * MiB, answer.rows[1].value[EXTMEM_A_LIMIT]);
	EXPECT_STREQ("/outer/middle/inner", answer.rows[2].cgroup);
	EXPECT_EQ(1, proc_value("domains", 2, "heaps"));
}

TEST(room_follows_use_limits_and_moves_unasked)
{
	struct heap heap = heap_in("first", "256M");
	volatile __u64 *room = &heap.page->room;

	use_memory(64 * MiB);
	EXPECT_TRUE(eventually(*room <= 176 * MiB && *room > 160 * MiB));
	must(write_file(cgroup_path("first", "memory.high"), "128M"));
	EXPECT_TRUE(eventually(*room <= 48 * MiB && heap.page->ceiling <= 48 * MiB));
	EXPECT_LE(summary_value("interval_ns"), 1000000000);

	cgroup_make("second", "512M");
	cgroup_join("second");
	must(!rmdir(cgroup_path("first", "")));
	EXPECT_TRUE(eventually(*room > 480 * MiB && *room <= 496 * MiB));
	ASSERT_EQ(2, dump(EXTMEM_CMD_DOMAIN_GET));
	EXPECT_STREQ("/second", answer.rows[1].cgroup);
}

TEST(short_lived_heaps_give_their_grants_back)
{
	struct heap heap = heap_in("brief", "1G");

	sample(&heap);
	for (int i = 0; i < 40; i++)
		close(new_heap().fd);
	EXPECT_GT(new_heap().page->ceiling, 64 * MiB);
}

TEST(cache_is_found_in_a_tree_too_large_for_one_sample)
{
	struct heap heap;
	char name[32];

	cgroup_make("wide", "256M");
	for (int i = 0; i < 300; i++) {
		sprintf(name, "wide/%d", i);
		cgroup_make(name, "max");
	}
	heap = heap_in(name, "max");
	must(!system("cd \"$EXTMEM_BUILD/selftests/load\" && "
		     "dd if=sparse iflag=nocache count=0 status=none && "
		     "dd if=sparse of=/dev/null bs=1M count=64 status=none"));
	EXPECT_TRUE(eventually(proc_value("domains", 1, "cache") >= 64 * MiB));
	EXPECT_GT(heap.page->room, 128 * MiB);
	cgroup_join("");
	must(!system("rmdir /sys/fs/cgroup/wide/[0-9]*"));
}

TEST(the_reserve_is_a_parameter)
{
	struct heap heap = heap_in("reserve", "256M");

	must(write_file("/sys/module/extmem/parameters/reserve_mib", "60"));
	sample(&heap);
	must(write_file("/sys/module/extmem/parameters/reserve_mib", "16"));
	EXPECT_LE(heap.page->room, 196 * MiB);
	EXPECT_GT(heap.page->room, 186 * MiB);
}

TEST(an_idle_holder_is_asked_once_when_room_runs_short)
{
	struct pollfd readable = { .events = POLLIN };
	struct heap heap, empty;
	uint32_t asked;

	/* Huge pages under our own buffers would be enough unreported memory for a request. */
	must(!prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0));
	heap = heap_in("short", "256M");
	empty = new_heap();
	readable.fd = heap.fd;
	use_memory(64 * MiB);
	add_type(heap.page, "frame", 64 * MiB, 1);
	sample(&heap);
	EXPECT_EQ(0, poll(&readable, 1, 700));

	must(write_file(cgroup_path("short", "memory.max"), "88M"));
	ASSERT_EQ(1, poll(&readable, 1, 20000));
	asked = heap.page->asked[EXTMEM_ASK_MODERATE] + heap.page->asked[EXTMEM_ASK_CRITICAL];
	EXPECT_EQ(1, asked);

	heap.page->served = asked;
	for (int i = 0; i < 20; i++)
		sample(&heap);
	EXPECT_EQ(0, poll(&readable, 1, 0));
	EXPECT_EQ(1, proc_value("heaps", 0, "asked"));
	EXPECT_EQ(0, empty.page->pending);
}

TEST(an_oom_kill_is_remembered)
{
	pid_t pid = spawn();
	int found = 0;

	if (!pid) {
		add_type(heap_in("victim", "32M").page, "frame", 999, 1);
		for (;;)
			memset(mmap(NULL, MiB, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1,
			       MiB);
	}
	ASSERT_EQ(128 + SIGKILL, reap(pid));
	/* Ordinary ends do not push it out. */
	for (int i = 0; i < 100; i++)
		close(new_heap().fd);
	for (int rows = dump(EXTMEM_CMD_ENDED_GET), i = 0; i < rows; i++)
		found += answer.rows[i].has[EXTMEM_A_OOM_KILLED] &&
			 answer.rows[i].value[EXTMEM_A_PID] == (uint64_t)pid &&
			 answer.rows[i].value[EXTMEM_A_LIMIT] == 32 * MiB &&
			 !strcmp(answer.rows[i].cgroup, "/victim");
	EXPECT_EQ(1, found);
}

TEST(tracepoints_fire)
{
	struct heap heap;

	start_tracing();
	heap = heap_in("traced", "64M");
	sample(&heap);
	must(!query(EXTMEM_CMD_COLLECT, 0, EXTMEM_A_PID, getpid()));
	stop_tracing();
	EXPECT_NE(NULL, strstr(read_file(TRACING "trace"), " limit=67108864 usage="));
	EXPECT_NE(NULL, strstr(read_file(TRACING "trace"), "extmem_ceiling: id="));
	EXPECT_NE(NULL, strstr(read_file(TRACING "trace"), " ask=operator "));
}

TEST_HARNESS_MAIN
