// SPDX-License-Identifier: GPL-2.0-only
/* Who gets ballast, and that it never takes memory which somebody needs. */
#include <kselftest_harness.h>

#include "scene.h"

static uint64_t usage_of(const char *name)
{
	return cgroup_figure(name, "memory.current", "");
}

static uint64_t kills_in(const char *name)
{
	return cgroup_figure(name, "memory.events", "oom_kill ");
}

TEST(it_is_taken_only_as_a_cgroup_fills_and_is_a_part_of_the_reserve)
{
	struct heap heap = heap_in("filling", "128M");
	uint64_t before = usage_of("filling");

	sample(&heap);
	EXPECT_FALSE(within_ms(300, summary_value("ballast")));
	use_memory(48 * MiB);
	EXPECT_TRUE(eventually(summary_value("ballast") == BALLAST));
	EXPECT_GE(usage_of("filling"), before + 48 * MiB + BALLAST - MiB);
	sample(&heap);
	EXPECT_GT(heap.page->room, (128 - 16 - 48 - 4) * MiB);
}

TEST(a_heap_that_only_observes_brings_none)
{
	struct heap heap = heap_in("observing", "128M");

	heap.page->flags = EXTMEM_HEAP_F_OBSERVE;
	sample(&heap);
	use_memory(48 * MiB);
	sample(&heap);
	EXPECT_FALSE(within_ms(300, summary_value("ballast")));
}

TEST(a_live_set_that_fits_without_it_is_not_killed)
{
	struct scene scene = { .cgroup = "snug" };

	start_collector(&scene);
	cgroup_join("snug");
	touch_memory(64 * MiB - (usage_of("snug") - BALLAST) - 2 * MiB);
	EXPECT_EQ(0, kills_in("snug"));
	cgroup_join("");
	end_scene(&scene);
}

TEST(a_limit_can_be_lowered_to_what_is_really_used)
{
	struct scene scene = { .cgroup = "lowered_to_use" };
	uint64_t used;

	start_collector(&scene);
	used = usage_of(scene.cgroup) - BALLAST;
	must(write_file(cgroup_path(scene.cgroup, "memory.max"), "%lu", used + MiB));
	EXPECT_EQ(0, kills_in(scene.cgroup));
	end_scene(&scene);
}

TEST(a_cgroup_above_gets_it_back_for_a_sibling_that_has_no_heap)
{
	struct scene scene = { .cgroup = "above/laden" };
	uint64_t used;

	cgroup_make("above", "96M");
	start_collector(&scene);
	must(eventually(summary_value("ballast") == 2 * BALLAST));
	cgroup_make("above/sibling", "max");
	cgroup_join("above/sibling");
	used = usage_of("above") - 2 * BALLAST;
	touch_memory(96 * MiB - used - 2 * MiB);
	EXPECT_EQ(0, kills_in("above"));
	cgroup_join("");
	end_scene(&scene);
}

static uint64_t bytes_ever_freed(void)
{
	return strtoull(strstr(read_file("/proc/vmstat"), "pgfree ") + 7, NULL, 10) * getpagesize();
}

/* SysRq kills whatever was freed, hence the decoy. The ballast is back too soon to be missed. */
TEST(the_hosts_oom_killer_takes_it_before_it_looks_for_a_process)
{
	struct scene scene = { .cgroup = "host_short" };
	pid_t decoy = spawn();
	uint64_t before;

	if (!decoy)
		_exit(!write_file("/proc/self/oom_score_adj", "1000") || raise(SIGSTOP));
	await_stop(decoy);
	start_collector(&scene);
	before = bytes_ever_freed();
	must(write_file("/proc/sysrq-trigger", "f"));
	EXPECT_EQ(128 + SIGKILL, reap(decoy));
	EXPECT_GE(bytes_ever_freed() - before, BALLAST);
	EXPECT_EQ(0, waitpid(scene.collector, NULL, WNOHANG));
	end_scene(&scene);
}

/* The guest has 2 GiB, so the host's cap is under 64 MiB, and a user's under 16. */
TEST(one_user_gets_a_quarter_of_the_hosts_cap)
{
	pid_t pids[3];

	for (int i = 0; i < 3; i++) {
		char name[16];

		snprintf(name, sizeof(name), "capped%d", i);
		cgroup_make(name, "64M");
		pids[i] = spawn();
		if (!pids[i]) {
			struct heap heap;

			cgroup_join(name);
			become(NOBODY);
			heap = new_heap();
			use_memory(24 * MiB);
			sample(&heap);
			_exit(raise(SIGSTOP));
		}
		await_stop(pids[i]);
	}
	EXPECT_TRUE(eventually(summary_value("ballast") == BALLAST));
	EXPECT_FALSE(within_ms(300, summary_value("ballast") > BALLAST));
	for (int i = 0; i < 3; i++)
		end_child(pids[i]);
}

TEST(page_faults_and_a_cgroup_full_of_clean_cache_bring_no_hold_and_no_request)
{
	uint64_t episodes = summary_value("episodes");
	struct heap heap = heap_in("cached", "256M");

	use_memory(72 * MiB);
	must(eventually(summary_value("ballast") == BALLAST));
	must(!system("cd \"$EXTMEM_BUILD/selftests/load\" && "
		     "dd if=sparse iflag=nocache count=0 status=none && "
		     "dd if=sparse of=/dev/null bs=1M count=256 status=none"));
	touch_memory(8 * MiB);
	EXPECT_NE(0, cgroup_figure("cached", "memory.events", "\nmax "));
	EXPECT_EQ(episodes, summary_value("episodes"));
	EXPECT_EQ(0, asks_of(&heap));
}

TEST_HARNESS_MAIN
