// SPDX-License-Identifier: GPL-2.0-only
/* What one tenant does must not delay the measuring of another's limit. */
#include <kselftest_harness.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "domains.h"

#define SCHED		"/sys/kernel/debug/sched/"
#define PREEMPT		SCHED "preempt"
#define SAMPLES		TRACING "events/extmem/extmem_sample/"
#define MAX_GAP_MS	100

/*
 * Tracepoints, the preemption mode and the first cpu.max all patch the kernel's code. If another
 * emulated CPU is running that code, QEMU 7.2 can keep the breakpoint of a half-made patch, and
 * that CPU traps on it for ever. So only one CPU is online meanwhile.
 */
static void use_second_cpu(bool online)
{
	must(write_file("/sys/devices/system/cpu/cpu1/online", "%d", online));
}

static void trace_samples(bool on)
{
	must(write_file(TRACING "options/record-cmd", "0"));
	must(write_file(SAMPLES "filter", on ? "limit == %lu" : "0", 63 * MiB));
	must(write_file(SAMPLES "enable", "%d", on));
}

/* Watches a cgroup with no room, which is measured as often as any. */
static double longest_gap_ms(void)
{
	double last = 0, longest = 0;
	struct heap heap = heap_in("watched", "63M");
	char *line;

	use_memory(44 * MiB);
	sample(&heap);
	must(!close(open(TRACING "trace", O_WRONLY | O_TRUNC)));
	sleep(3);
	must(write_file(TRACING "tracing_on", "0"));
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
	must(write_file(TRACING "tracing_on", "1"));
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

static void set_quotas(const char *one, const char *five)
{
	must(write_file(cgroup_path("one_percent", "cpu.max"), "%s 100000", one));
	must(write_file(cgroup_path("five_percent", "cpu.max"), "%s 100000", five));
}

TEST(readers_that_are_throttled_hold_up_nobody)
{
	const char *old;
	pid_t pids[4];

	must(write_file(cgroup_path("", "cgroup.subtree_control"), "+cpu"));
	for (int i = 0; i < 4; i++) {
		const char *name = i % 2 ? "five_percent" : "one_percent";

		cgroup_make(name, "max");
		pids[i] = start_tenant(name, 100);
	}
	use_second_cpu(false);
	old = preempt_fully();
	set_quotas("1000", "5000");
	trace_samples(true);
	use_second_cpu(true);
	for (int i = 0; i < 4; i++)
		kill(pids[i], SIGCONT);

	EXPECT_LE((int)longest_gap_ms(), MAX_GAP_MS);
	EXPECT_FALSE(strstr(read_file(cgroup_path("one_percent", "cpu.stat")), "nr_throttled 0"));
	use_second_cpu(false);
	trace_samples(false);
	set_quotas("max", "max");
	must(!old || write_file(PREEMPT, "%s", old));
	use_second_cpu(true);
	for (int i = 0; i < 4; i++)
		end_child(pids[i]);
	must(write_file(cgroup_path("", "cgroup.subtree_control"), "-cpu"));
}

TEST(a_user_with_all_the_heaps_that_it_may_have_lengthens_no_interval)
{
	pid_t pids[4];

	cgroup_make("crowd", "max");
	for (int i = 0; i < 4; i++)
		pids[i] = start_tenant("crowd", 1020);
	use_second_cpu(false);
	trace_samples(true);
	use_second_cpu(true);
	kill(pids[0], SIGCONT);
	EXPECT_LE((int)longest_gap_ms(), MAX_GAP_MS);
	for (int i = 0; i < 4; i++)
		end_child(pids[i]);
	trace_samples(false);
}

TEST_HARNESS_MAIN
