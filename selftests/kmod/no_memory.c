// SPDX-License-Identifier: GPL-2.0-only
/* Fails each allocation of each operation in turn. Needs the debug kernel. */
#include <kselftest_harness.h>
#include <sys/syscall.h>

#include "scene.h"

#define FAILSLAB	"/sys/kernel/debug/failslab/"
#define MODULES_START	"0xffffffffa0000000"

static int fail_nth;

static void arm(int n)
{
	must(dprintf(fail_nth, "%d", n) > 0);
}

/* Returns whether the fault was reached. If not, it may strike our own read or write. */
static bool disarm(void)
{
	char left[16] = "";
	bool reached = pread(fail_nth, left, sizeof(left) - 1, 0) > 0 && !strcmp(left, "0\n");

	must(eventually(write(fail_nth, "0", 1) == 1));
	return reached;
}

FIXTURE(faults) {};

FIXTURE_SETUP(faults)
{
	fail_nth = open("/proc/thread-self/fail-nth", O_RDWR);
	must(fail_nth >= 0);
	must(write_file(FAILSLAB "ignore-gfp-wait", "N") && write_file(FAILSLAB "verbose", "0"));
	cgroup_make("faults", "256M");
	cgroup_make("faults/inner", "128M");
	cgroup_join("faults/inner");
}

FIXTURE_TEARDOWN(faults) {}

TEST_F(faults, a_registration_is_whole_or_absent)
{
	int refusals = 0;

	for (int n = 1, reached = true; reached; n++) {
		struct extmem_page *page = new_page();
		int fd = open_socket();

		arm(n);
		request(fd, EXTMEM_CMD_REGISTER, 0, EXTMEM_A_ADDRESS, (uintptr_t)page);
		refusals += !page->id;
		EXPECT_TRUE(!page->id == !page->ceiling);
		close(fd);
		reached = disarm();
		EXPECT_EQ(0, proc_rows("heaps"));
		EXPECT_EQ(1, proc_rows("domains"));
	}
	/* The reply and the heap. */
	EXPECT_GE(refusals, 2);
}

/* Only allocations below a module's code fail, but in whichever task or worker. */
static void fail_in_module(const char *percent)
{
	must(write_file(FAILSLAB "require-start", *percent == '0' ? "0" : MODULES_START));
	must(write_file(FAILSLAB "times", "-1"));
	must(write_file(FAILSLAB "probability", "%s", percent));
}

/* A worker makes the process, its user and three groups, and only a probability reaches it. */
TEST_F(faults, a_registration_that_fails_in_the_worker_is_absent)
{
	int refusals = 0, fd = open(FAILSLAB "probability", O_WRONLY);

	for (int round = 0; round < 150; round++) {
		struct heap heap = { .fd = open_socket(), .page = new_page() };

		fail_in_module("15");
		request(heap.fd, EXTMEM_CMD_REGISTER, 0, EXTMEM_A_ADDRESS, (uintptr_t)heap.page);
		must(eventually(write(fd, "0", 1) == 1));
		refusals += !heap.page->id;
		EXPECT_TRUE(!heap.page->id == !heap.page->ceiling);
		close(heap.fd);
		EXPECT_EQ(0, proc_rows("heaps"));
		EXPECT_EQ(1, proc_rows("domains"));
	}
	fail_in_module("0");
	EXPECT_GE(refusals, 50);
}

TEST_F(faults, a_net_that_lacks_memory_is_made_later_and_holds)
{
	int fd = open(FAILSLAB "probability", O_WRONLY);
	struct scene scene = { .cgroup = "lacking", .collects = true };

	cgroup_join("");
	start_collector(&scene);
	must(write_file(HOLD_PARAMETER, "0") && eventually(!summary_value("ballast")));
	fail_in_module("50");
	must(write_file(HOLD_PARAMETER, "1"));
	start_hogs(&scene, 4);
	await_hogs(&scene);
	must(eventually(write(fd, "0", 1) == 1));
	fail_in_module("0");
	end_scene(&scene);

	start_collector(&scene);
	start_hogs(&scene, 4);
	EXPECT_EQ(0, await_hogs(&scene));
	end_scene(&scene);
}

TEST_F(faults, every_reader_and_request_recovers)
{
	struct heap heap = new_heap();
	int n = 1;

	for (bool reached = true; reached; n++) {
		int fd = open_socket();

		arm(n);
		request(fd, EXTMEM_CMD_HEAP_GET, 0, EXTMEM_A_ID, heap.id);
		request(fd, EXTMEM_CMD_PROCESS_GET, 0, EXTMEM_A_PID, getpid());
		request(fd, EXTMEM_CMD_COLLECT, 0, EXTMEM_A_PID, getpid());
		request(fd, EXTMEM_CMD_DOMAIN_GET, NLM_F_DUMP, 0, 0);
		proc_rows("heaps");
		reached = disarm();
		close(fd);
		EXPECT_EQ(1, dump(EXTMEM_CMD_HEAP_GET));
	}
	EXPECT_GT(n, 10);
}

/* The sampler allocates in its own worker, which only a probability can reach. */
TEST_F(faults, a_move_between_cgroups_is_followed_in_the_end)
{
	struct heap heap = new_heap();

	cgroup_make("faults/other", "64M");
	for (int round = 0; round < 40; round++) {
		int fd = open(FAILSLAB "probability", O_WRONLY);

		cgroup_join(round % 2 ? "faults/other" : "faults/inner");
		must(write_file(FAILSLAB "times", "3") && write(fd, "50", 2) == 2);
		request(heap.fd, EXTMEM_CMD_SAMPLE, 0, EXTMEM_A_WAIT, 0);
		must(eventually(write(fd, "0", 1) == 1) && !close(fd));
		EXPECT_TRUE(eventually(!request(heap.fd, EXTMEM_CMD_SAMPLE, 0, EXTMEM_A_WAIT, 0)));
		EXPECT_EQ((int64_t)((round % 2 ? 64 : 128) * MiB), proc_value("heaps", 0, "limit"));
	}
}

/* Spares what is allocated below one of the kernel's functions. */
static void spare(const char *function)
{
	FILE *symbols = fopen("/proc/kallsyms", "r");
	char start[20] = "", address[20], name[256];

	must(symbols);
	while (fscanf(symbols, "%19s %*s %255s%*[^\n]", address, name) == 2 && !*start)
		if (!strcmp(name, function))
			memcpy(start, address, sizeof(start));
	fclose(symbols);
	must(*start && write_file(FAILSLAB "reject-start", "0x%s", start));
	must(write_file(FAILSLAB "reject-end", "0x%s", address));
}

TEST_F(faults, loading_unwinds)
{
	int module = open(getenv("EXTMEM_KO") ?: "", O_RDONLY), refusals = 0;

	/* Only below a module's code: the tracing core warns if one of its own fails. */
	must(write_file(FAILSLAB "require-start", MODULES_START));
	/* The slab allocator leaks a cache's name if it cannot add the cache to sysfs. */
	spare("sysfs_slab_add");
	ASSERT_EQ(0, syscall(SYS_delete_module, "extmem", O_NONBLOCK));
	for (int n = 1, reached = true; reached; n++) {
		bool loaded;

		arm(n);
		loaded = !syscall(SYS_finit_module, module, "", 0);
		reached = disarm();
		refusals += !loaded;
		EXPECT_EQ(loaded, !access("/proc/extmem", F_OK));
		must(!loaded || !reached || !syscall(SYS_delete_module, "extmem", O_NONBLOCK));
	}
	must(write_file(FAILSLAB "require-start", "0"));
	EXPECT_GE(refusals, 7);
}

TEST_HARNESS_MAIN
