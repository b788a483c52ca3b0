// SPDX-License-Identifier: GPL-2.0-only
/* The library with the real module, in the guest. */
#include <kselftest_harness.h>
#include <sys/socket.h>

#include "../kmod/cgroups.h"
#include "../kmod/client.h"
#include "runtime.h"

static void load(void)
{
	must(!system("insmod \"$EXTMEM_KO\""));
}

static void unload(void)
{
	must(!system("rmmod extmem"));
}

static void stream(void)
{
	for (int i = 0; i < 200; i++)
		if (make_garbage(FRAME))
			extmem_poll(rt.heap);
}

TEST(a_notification_makes_a_client_that_sleeps_in_poll_collect)
{
	pid_t pid = spawn();

	if (!pid) {
		runtime_start(&rt);
		make_garbage(MiB);
		must(loop_until_collections(1) && rt.trims == 1);
		must(rt.request.reason == EXTMEM_REASON_OPERATOR && !readable_within(0));
		pause();
	}
	ASSERT_TRUE(eventually(summary_value("bytes") == MiB));
	ASSERT_EQ(0, query(EXTMEM_CMD_COLLECT, 0, EXTMEM_A_PID, pid));
	EXPECT_TRUE(eventually(proc_value("heaps", 0, "served") == 1));
	EXPECT_EQ(MiB, summary_value("freed_bytes"));
	EXPECT_EQ(0, summary_value("bytes"));
	end_child(pid);
}

TEST(a_request_that_came_before_the_descriptor_was_made_is_not_lost)
{
	runtime_start(&rt);
	make_garbage(MiB);
	ASSERT_EQ(0, query(EXTMEM_CMD_COLLECT, 0, EXTMEM_A_PID, getpid()));
	EXPECT_TRUE(readable_within(5000));
}

TEST(a_request_survives_a_reservation_that_reads_its_message)
{
	runtime_start(&rt);
	make_garbage(MiB);
	ASSERT_FALSE(readable_within(0));
	ASSERT_EQ(0, query(EXTMEM_CMD_COLLECT, 0, EXTMEM_A_PID, getpid()));
	ASSERT_EQ(0, extmem_reserve(rt.heap, MiB));
	EXPECT_TRUE(loop_until_collections(1));
}

TEST(reserve_gives_the_same_room_to_only_one_of_two_processes)
{
	pid_t pid;

	cgroup_make("reserving", "256M");
	cgroup_join("reserving");
	pid = spawn();
	runtime_start(&rt);
	if (!pid) {
		must(!extmem_reserve(rt.heap, 150 * MiB));
		_exit(raise(SIGSTOP));
	}
	await_stop(pid);
	EXPECT_EQ(-ENOMEM, extmem_reserve(rt.heap, 150 * MiB));
	EXPECT_EQ(0, extmem_reserve(rt.heap, 50 * MiB));
	end_child(pid);
	EXPECT_EQ(0, extmem_reserve(rt.heap, 150 * MiB));
}

TEST(a_busy_client_hears_without_reading_its_socket)
{
	runtime_start(&rt);
	EXPECT_EQ(EXTMEM_MODE_MODULE, stats().mode);
	EXPECT_EQ(proc_value("heaps", 0, "id"), stats().id);
	ASSERT_EQ(0, query(EXTMEM_CMD_COLLECT, 0, EXTMEM_A_PID, getpid()));
	EXPECT_TRUE(extmem_pending(rt.heap));
	EXPECT_EQ(EXTMEM_PENDING, make_garbage(1));
	EXPECT_EQ(1, extmem_poll(rt.heap));
	runtime_end(&rt);
	EXPECT_EQ(0, proc_rows("heaps"));
}

static void conservative(void *ctx)
{
	runtime_finalize(ctx);
}

TEST(the_figures_of_deferred_collection_reach_proc_and_netlink)
{
	rt.opts.conservative = conservative;
	runtime_start(&rt);
	extmem_park(rt.heap);
	extmem_inhibit(rt.heap);
	make_garbage(65 * MiB);
	extmem_allow(rt.heap);
	extmem_allow(rt.heap);
	ASSERT_EQ(1, extmem_valve(rt.heap));
	ASSERT_EQ(1, dump(EXTMEM_CMD_HEAP_GET));
	EXPECT_EQ(1, answer.rows[0].value[EXTMEM_A_VALVE_IN_CYCLE]);
	EXPECT_EQ(65 * MiB, answer.rows[0].value[EXTMEM_A_MAX_POLL_WAIT_BYTES]);
	EXPECT_EQ(65 * MiB, summary_value("zone_bytes"));
	EXPECT_EQ(2, summary_value("valve_firings") + summary_value("violations"));
}

TEST(the_slack_is_less_where_the_room_is)
{
	cgroup_make("slack", "48M");
	cgroup_join("slack");
	runtime_start(&rt);
	make_garbage(5 * MiB);
	EXPECT_EQ(EXTMEM_OVERDUE, make_garbage(40 * MiB));
}

TEST(a_busy_client_carries_on_through_rmmod_and_attaches_again)
{
	cgroup_make("reload", "256M");
	cgroup_join("reload");
	runtime_start(&rt);
	unload();
	stream();
	EXPECT_GT(rt.collections, 0);
	EXPECT_EQ(EXTMEM_MODE_ALONE, stats().mode);
	EXPECT_STREQ("the kernel module is not loaded", stats().why);
	EXPECT_LE(stats().room, 240 * MiB);
	load();
	stream();
	EXPECT_EQ(1, proc_rows("heaps"));
	EXPECT_EQ(proc_value("heaps", 0, "bytes"), stats().bytes);
}

TEST(an_idle_client_attaches_to_a_module_that_is_loaded_later)
{
	unload();
	runtime_start(&rt);
	make_garbage(123);
	ASSERT_FALSE(readable_within(0));
	load();
	ASSERT_TRUE(readable_within(20000));
	extmem_dispatch(rt.heap);
	EXPECT_EQ(123, summary_value("bytes"));

	unload();
	load();
	extmem_dispatch(rt.heap);
	EXPECT_EQ(123, summary_value("bytes"));
}

TEST(a_child_registers_a_heap_of_its_own)
{
	pid_t pid;

	runtime_start(&rt);
	make_garbage(100);
	pid = spawn();
	if (!pid) {
		runtime_finalize(&rt);
		make_garbage(20);
		raise(SIGSTOP);
	}
	await_stop(pid);
	EXPECT_EQ(100, proc_value("processes", 0, "bytes"));
	EXPECT_EQ(20, proc_value("processes", 1, "bytes"));
	runtime_end(&rt);
	EXPECT_EQ(1, proc_rows("heaps"));
	end_child(pid);
}

TEST(past_the_cap_a_client_carries_on_alone_and_says_why)
{
	const char *cap = "/sys/module/extmem/parameters/max_user_heaps";
	pid_t pid;

	must(write_file(cap, "0"));
	pid = spawn();
	if (!pid) {
		become(NOBODY);
		runtime_start(&rt);
		stream();
		_exit(!rt.collections || !strstr(stats().why, "max_user_heaps"));
	}
	EXPECT_EQ(0, reap(pid));
	must(write_file(cap, "4096"));
}

TEST(only_the_kernel_is_believed)
{
	/* The first socket of a process gets its pid for a port. */
	struct sockaddr_nl heap = { .nl_family = AF_NETLINK, .nl_pid = getpid() };
	struct nl_msg *forged = nlmsg_alloc();
	struct nlmsghdr *header = nlmsg_hdr(forged);
	const char *cap = "/sys/module/extmem/parameters/max_user_heaps";
	int fd;

	/* The heap stays alone, and would register at the next word that the family is there. */
	must(write_file(cap, "0") && !seteuid(NOBODY));
	runtime_start(&rt);
	ASSERT_FALSE(readable_within(0));
	must(!seteuid(0) && write_file(cap, "4096"));
	fd = open_socket();
	genlmsg_put(forged, 0, 0, GENL_ID_CTRL, 0, 0, CTRL_CMD_NEWFAMILY, 1);
	nla_put_string(forged, CTRL_ATTR_FAMILY_NAME, EXTMEM_FAMILY_NAME);
	nla_put_u16(forged, CTRL_ATTR_FAMILY_ID, family);
	ASSERT_GT(sendto(fd, header, header->nlmsg_len, 0, (void *)&heap, sizeof(heap)), 0);
	ASSERT_TRUE(readable_within(0));
	extmem_dispatch(rt.heap);
	EXPECT_EQ(EXTMEM_MODE_ALONE, stats().mode);
}

static void stall_on_memory(void)
{
	for (;;)
		must(!system(
			"cat \"$EXTMEM_BUILD/selftests/load/sparse\" >/dev/null"));
}

TEST(systemd_s_psi_trigger_wakes_an_event_loop)
{
	pid_t pid;

	cgroup_make("psi", "16M");
	setenv("MEMORY_PRESSURE_WATCH", cgroup_path("psi", "memory.pressure"), 1);
	/* "some 100 2000000", with its NUL */
	setenv("MEMORY_PRESSURE_WRITE", "c29tZSAxMDAgMjAwMDAwMAA=", 1);
	runtime_start(&rt);
	EXPECT_FALSE(readable_within(0));
	pid = spawn();
	if (!pid) {
		setpgid(0, 0);
		cgroup_join("psi");
		stall_on_memory();
	}
	EXPECT_TRUE(loop_until_collections(1));
	EXPECT_EQ(EXTMEM_REASON_SYSTEMD, rt.request.reason);
	kill(-pid, SIGKILL);
}

TEST_HARNESS_MAIN
