// SPDX-License-Identifier: GPL-2.0-only
/* What one tenant does must not delay the measuring of another's limit. */
#include <kselftest_harness.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "domains.h"

#define SCHED		"/sys/kernel/debug/sched/"
#define PREEMPT		SCHED "preempt"
#define MAX_GAP_MS	100

/* Watches a cgroup with no room, which is measured as often as any. */
static double longest_gap_ms(void)
{
	double last = 0, longest = 0;
	struct heap heap = heap_in("watched", "63M");
	char *line;

	use_memory(44 * MiB);
	sample(&heap);
	must(write_file(TRACING "events/extmem/extmem_sample/filter", "limit == %lu", 63 * MiB));
	start_tracing();
	must(write_file(TRACING "events/extmem/extmem_ceiling/enable", "0"));
	sleep(3);
	stop_tracing();
	must(write_file(TRACING "events/extmem/extmem_sample/filter", "0"));
	cgroup_join("");

	for (line = read_file(TRACING "trace"); (line = strstr(line + 1, ": extmem_sample: "));) {
		const char *stamp = line;
		double at;

		while (stamp[-1] != ' ')
			stamp--;
		at = 1000 * strtod(stamp, NULL);
		longest = last ? MAX(longest, at - last) : 0;
		last = at;
	}
	printf("# the longest gap was %.0f ms\n", longest);
	must(longest > 0);
	return longest;
}

static pid_t start_tenant(const char *cgroup, int nr_heaps)
{
	pid_t pid = spawn();

	if (pid) {
		await_stop(pid);
		return pid;
	}
	must(!setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 4096, 4096 }));
	cgroup_join(cgroup);
	become(NOBODY);
	while (nr_heaps--)
		new_heap();
	raise(SIGSTOP);
	for (;;) {
		struct heap heap = new_heap();

		read_file("/proc/extmem/domains");
		read_file("/proc/extmem/processes");
		request(heap.fd, EXTMEM_CMD_SAMPLE, 0, 0, 0);
		end_heap(&heap);
	}
}

/* Returns the old mode, or NULL if the kernel has only one, as Debian's for arm64 does. */
static const char *preempt_fully(void)
{
	static char old[16];
	char *mode;

	if (access(PREEMPT, F_OK) && !access(SCHED "features", F_OK))
		return NULL;
	mode = strchr(read_file(PREEMPT), '(');
	must(mode && sscanf(mode, "(%15[a-z]", old) == 1 && write_file(PREEMPT, "full"));
	return old;
}

TEST(readers_that_are_throttled_hold_up_nobody)
{
	static const char *const quotas[] = { "1000 100000", "5000 100000" };
	const char *old = preempt_fully();
	pid_t pids[4];

	must(write_file(cgroup_path("", "cgroup.subtree_control"), "+cpu"));
	for (int i = 0; i < 4; i++) {
		const char *name = i % 2 ? "five_percent" : "one_percent";

		cgroup_make(name, "max");
		pids[i] = start_tenant(name, 100);
	}
	must(write_file(cgroup_path("one_percent", "cpu.max"), "%s", quotas[0]));
	must(write_file(cgroup_path("five_percent", "cpu.max"), "%s", quotas[1]));
	for (int i = 0; i < 4; i++)
		kill(pids[i], SIGCONT);

	EXPECT_LE((int)longest_gap_ms(), MAX_GAP_MS);
	EXPECT_FALSE(strstr(read_file(cgroup_path("one_percent", "cpu.stat")), "nr_throttled 0"));
	must(write_file(cgroup_path("one_percent", "cpu.max"), "max"));
	must(write_file(cgroup_path("five_percent", "cpu.max"), "max"));
	for (int i = 0; i < 4; i++)
		end_child(pids[i]);
	must(write_file(cgroup_path("", "cgroup.subtree_control"), "-cpu"));
	must(!old || write_file(PREEMPT, "%s", old));
}

TEST(a_user_with_all_the_heaps_that_it_may_have_lengthens_no_interval)
{
	pid_t pids[4];

	cgroup_make("crowd", "max");
	for (int i = 0; i < 4; i++)
		pids[i] = start_tenant("crowd", 1020);
	kill(pids[0], SIGCONT);
	EXPECT_LE((int)longest_gap_ms(), MAX_GAP_MS);
	for (int i = 0; i < 4; i++)
		end_child(pids[i]);
}

TEST_HARNESS_MAIN
