// SPDX-License-Identifier: GPL-2.0-only
/* Episodes: whom they save, when they give up, and what may happen in the middle of one. */
#include <kselftest_harness.h>
#include <sys/syscall.h>

#include "scene.h"

#define FOR_EVER_MS	1000000

FIXTURE(holds) {
	uint64_t episodes, held_ns, kills_averted;
};

FIXTURE_SETUP(holds)
{
	ASSERT_EQ(1, summary_value("holding"));
	self->episodes = summary_value("episodes");
	self->held_ns = summary_value("held_ns");
	self->kills_averted = summary_value("kills_averted");
}

FIXTURE_TEARDOWN(holds)
{
	EXPECT_TRUE(eventually(!summary_value("ballast")));
}

#define gained(key)	(summary_value(#key) - self->key)

/* Returns the number of kills. The hogs may be done before their episode is counted. */
static int await_outcome(struct scene *scene, int hogs)
{
	uint64_t episodes = summary_value("episodes");
	int kills;

	start_collector(scene);
	start_hogs(scene, hogs);
	kills = await_hogs(scene);
	must(eventually(summary_value("episodes") > episodes));
	return kills;
}

static int play(struct scene *scene, int hogs)
{
	int kills = await_outcome(scene, hogs);

	end_scene(scene);
	return kills;
}

TEST_F(holds, a_collection_averts_the_kill_and_that_is_shown)
{
	struct scene scene = { .cgroup = "saved", .collects = true, .cost_ms = 300 };

	start_tracing();
	EXPECT_EQ(0, await_outcome(&scene, 8));
	stop_tracing();
	EXPECT_EQ(1, gained(episodes));
	EXPECT_EQ(1, gained(kills_averted));
	EXPECT_EQ(1, proc_value("domains", 1, "kills_averted"));
	ASSERT_EQ(2, dump(EXTMEM_CMD_DOMAIN_GET));
	EXPECT_EQ(1, answer.rows[1].value[EXTMEM_A_EPISODES]);
	EXPECT_GE(answer.rows[1].value[EXTMEM_A_HELD_NS], 200000000);
	EXPECT_EQ(BALLAST, answer.rows[1].value[EXTMEM_A_BALLAST]);
	EXPECT_NE(NULL, strstr(read_file(TRACING "trace"), " kill_averted=1"));
	end_scene(&scene);
}

TEST_F(holds, with_the_parameter_off_the_same_hogs_are_killed)
{
	struct scene scene = { .cgroup = "off", .collects = true, .cost_ms = FOR_EVER_MS };

	start_collector(&scene);
	must(write_file(HOLD_PARAMETER, "0"));
	EXPECT_EQ(0, summary_value("holding"));
	EXPECT_TRUE(eventually(!summary_value("ballast")));
	start_hogs(&scene, 8);
	EXPECT_NE(0, await_hogs(&scene));
	must(write_file(HOLD_PARAMETER, "1"));
	EXPECT_EQ(0, gained(episodes));
	end_scene(&scene);
}

TEST_F(holds, a_live_set_over_the_limit_is_killed_within_a_second)
{
	struct scene scene = {
		.cgroup = "live", .collects = true, .cost_ms = 20, .frees_nothing = true,
	};

	EXPECT_NE(0, play(&scene, 1));
	EXPECT_NE(0, gained(episodes));
	EXPECT_EQ(0, gained(kills_averted));
	EXPECT_LE(gained(held_ns), 1000000000);
}

TEST_F(holds, a_stopped_client_delays_the_kill_by_under_a_second)
{
	struct scene scene = { .cgroup = "stopped" };

	EXPECT_NE(0, play(&scene, 1));
	EXPECT_NE(0, gained(episodes));
	EXPECT_LE(gained(held_ns), 1000000000);
}

TEST_F(holds, a_collection_without_end_delays_it_by_under_three)
{
	struct scene scene = { .cgroup = "endless", .collects = true, .cost_ms = FOR_EVER_MS };

	EXPECT_NE(0, play(&scene, 1));
	EXPECT_GE(gained(held_ns), 1000000000);
	EXPECT_LE(gained(held_ns), 3000000000);
}

TEST_F(holds, the_time_after_the_tasks_are_let_go_is_not_counted)
{
	struct scene scene = { .cgroup = "lingers", .collects = true, .linger_ms = 1500 };

	EXPECT_EQ(0, play(&scene, 1));
	EXPECT_LT(gained(held_ns), scene.linger_ms * 1000000ULL);
}

/* A hog that has its part, or is killed, is replaced. */
TEST_F(holds, a_drip_holds_its_neighbours_for_at_most_a_fifth_of_the_time)
{
	struct scene scene = {
		.cgroup = "drip", .collects = true, .cost_ms = 400, .at_a_time = 2 * MiB,
	};
	uint64_t start;

	start_collector(&scene);
	for (start = now_ms(); now_ms() - start < 6000; scene.nr_hogs = 0) {
		start_hogs(&scene, 1);
		await_hogs(&scene);
		end_child(scene.hogs[0]);
	}
	EXPECT_NE(0, gained(episodes));
	EXPECT_LE(gained(held_ns) / 1000000, (now_ms() - start) / 5);
	end_scene(&scene);
}

TEST_F(holds, the_tighter_of_two_nested_limits_holds)
{
	struct scene outer = { .cgroup = "pod", .inner = "pod/box", .collects = true };
	struct scene inner = { .cgroup = "wide/box", .collects = true, .cost_ms = 200 };

	outer.cost_ms = 200;
	cgroup_make("pod", "64M");
	cgroup_make("pod/box", "1G");
	EXPECT_EQ(0, play(&outer, 4));
	cgroup_make("wide", "120M");
	EXPECT_EQ(0, play(&inner, 4));
	EXPECT_EQ(2, gained(kills_averted));
}

static bool is_held(pid_t pid)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/wchan", pid);
	return strstr(read_file(path), "redeem") || strstr(read_file(path), "wait_out");
}

static void start_endless_episode(struct scene *scene, const char *cgroup)
{
	*scene = (struct scene){ .cgroup = cgroup, .collects = true, .cost_ms = FOR_EVER_MS };
	start_collector(scene);
	start_hogs(scene, 4);
	await_episode(scene);
}

TEST_F(holds, only_tasks_inside_are_held)
{
	struct scene scene;
	int seen_held = 0;
	pid_t outsider = spawn();

	if (!outsider) {
		cgroup_make("outside", "8M");
		cgroup_join("outside");
		execlp("sh", "sh", "-c", "while :; do cat \"$EXTMEM_BUILD\"/selftests/load/sparse; "
		       "done >/dev/null", NULL);
	}
	start_endless_episode(&scene, "inside");
	for (int i = 0; i < 50; i++) {
		for (int hog = 0; hog < scene.nr_hogs; hog++)
			seen_held += is_held(scene.hogs[hog]);
		EXPECT_FALSE(is_held(outsider) || is_held(scene.collector));
	}
	EXPECT_NE(0, seen_held);
	must(write_file(cgroup_path("outside", "cgroup.kill"), "1"));
	reap(outsider);
	end_scene(&scene);
}

TEST_F(holds, held_tasks_can_be_frozen_and_killed)
{
	struct scene scene;

	start_endless_episode(&scene, "frozen");
	must(write_file(cgroup_path("frozen", "cgroup.freeze"), "1"));
	EXPECT_TRUE(eventually(cgroup_figure("frozen", "cgroup.events", "frozen ")));
	must(write_file(cgroup_path("frozen", "cgroup.freeze"), "0"));
	while (scene.nr_hogs)
		end_child(scene.hogs[--scene.nr_hogs]);
	EXPECT_TRUE(eventually(gained(episodes)));
	end_scene(&scene);
}

TEST_F(holds, the_death_of_the_collector_lets_the_rest_go)
{
	struct scene scene;

	start_endless_episode(&scene, "bereft");
	end_child(scene.collector);
	scene.collector = 0;
	EXPECT_EQ(0, await_hogs(&scene));
	/* A second one begins if its memory is slow to go. */
	EXPECT_NE(0, gained(episodes));
	EXPECT_EQ(0, gained(kills_averted));
	end_scene(&scene);
}

TEST_F(holds, the_cgroup_can_be_emptied_and_removed)
{
	struct scene scene;

	start_endless_episode(&scene, "removed");
	must(write_file(cgroup_path("", "cgroup.procs"), "%d", scene.collector));
	for (int i = 0; i < scene.nr_hogs; i++)
		must(write_file(cgroup_path("", "cgroup.procs"), "%d", scene.hogs[i]));
	must(eventually(!rmdir(cgroup_path("removed", ""))));
	EXPECT_EQ(0, await_hogs(&scene));
	EXPECT_TRUE(eventually(proc_rows("domains") == 1 && !summary_value("ballast")));
	cgroup_make("removed", "max");
	end_scene(&scene);
}

/* It charges the full cgroup in a call from which it does not return until it is killed. */
static pid_t start_blocked_writer(int pipe_fd)
{
	static char bytes[MiB];
	pid_t pid = spawn();

	if (pid)
		return pid;
	memset(bytes, 1, sizeof(bytes));
	cgroup_join("unloaded");
	raise(SIGSTOP);
	_exit(write(pipe_fd, bytes, sizeof(bytes)) < 0);
}

/*
 * Removing a tracepoint's first or second probe patches the code around it, which QEMU 7.2 does
 * not always survive while another CPU runs that code. So give the module's probe company.
 */
static void add_reclaim_probes(void)
{
	must(write_file(TRACING "options/record-cmd", "0"));
	must(!mkdir(TRACING "instances/a", 0755) && !mkdir(TRACING "instances/b", 0755));
	must(write_file(TRACING "instances/a/set_event", "mm_vmscan_memcg_reclaim_end"));
	must(write_file(TRACING "instances/b/set_event", "mm_vmscan_memcg_reclaim_end"));
}

TEST_F(holds, the_module_unloads_in_the_middle_of_an_episode)
{
	struct scene scene;
	int ends[2];
	pid_t writer;

	must(!pipe(ends));
	add_reclaim_probes();
	cgroup_make("unloaded", "64M");
	writer = start_blocked_writer(ends[1]);
	await_stop(writer);
	start_endless_episode(&scene, "unloaded");
	kill(writer, SIGCONT);
	EXPECT_EQ(1, poll(&(struct pollfd){ .fd = ends[0], .events = POLLIN }, 1, 20000));
	EXPECT_EQ(0, syscall(SYS_delete_module, "extmem", O_NONBLOCK));
	EXPECT_NE(0, await_hogs(&scene));
	end_child(writer);
	end_scene(&scene);
	must(!rmdir(TRACING "instances/a") && !rmdir(TRACING "instances/b"));
	ASSERT_EQ(0, system("insmod \"$EXTMEM_KO\""));
}

TEST_HARNESS_MAIN
