// SPDX-License-Identifier: GPL-2.0-only
/* A registration ends with its socket or its address space, whichever goes first. */
#include <kselftest_harness.h>
#include <pthread.h>
#include <sched.h>
#include <sys/socket.h>

#include "client.h"

static pid_t stopped_client(uint64_t bytes)
{
	pid_t pid = spawn();

	if (!pid) {
		add_type(new_heap().page, "frame", bytes, 1);
		_exit(raise(SIGSTOP));
	}
	await_stop(pid);
	return pid;
}

TEST(closing_the_socket_ends_the_heap_and_clears_its_ceiling)
{
	struct heap heap = new_heap();

	EXPECT_NE(NULL, strstr(read_file("/proc/self/status"), "VmPin:\t       4 kB"));
	close(heap.fd);
	EXPECT_EQ(0, proc_rows("heaps"));
	EXPECT_EQ(0, heap.page->ceiling);
	EXPECT_NE(NULL, strstr(read_file("/proc/self/status"), "VmPin:\t       0 kB"));
}

TEST(a_killed_process_is_gone_at_once_and_the_sampler_stops)
{
	end_child(stopped_client(MiB));
	EXPECT_EQ(0, proc_rows("heaps") + proc_rows("processes") + proc_rows("types"));
	EXPECT_EQ(0, dump(EXTMEM_CMD_HEAP_GET));
	EXPECT_TRUE(eventually(summary_value("interval_ns") == 0));
}

TEST(a_socket_that_outlives_its_process_keeps_nothing)
{
	struct extmem_page *page = new_page();
	int fd = open_socket();
	pid_t pid = spawn();

	if (!pid) {
		init_page(page);
		_exit(-request(fd, EXTMEM_CMD_REGISTER, 0, EXTMEM_A_ADDRESS, (uintptr_t)page));
	}
	ASSERT_EQ(0, reap(pid));
	EXPECT_NE(0, page->id);
	EXPECT_EQ(0, proc_rows("heaps"));
	EXPECT_TRUE(eventually(!*(volatile __u64 *)&page->ceiling));
}

TEST(exec_ends_the_heap_even_if_the_socket_stays_open)
{
	pid_t pid = spawn();

	if (!pid) {
		fcntl(new_heap().fd, F_SETFD, 0);
		execl("/bin/sh", "sh", "-c", "kill -STOP $$", NULL);
		_exit(1);
	}
	await_stop(pid);
	EXPECT_EQ(0, proc_rows("heaps"));
	EXPECT_EQ(-ENOENT, query(EXTMEM_CMD_COLLECT, 0, EXTMEM_A_PID, pid));
	end_child(pid);
}

static int keep_address_space(void *unused)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	return pause();
}

TEST(exec_ends_the_heap_even_if_another_process_keeps_the_address_space)
{
	static char stack[64 * KiB];
	pid_t pid = spawn();

	if (!pid) {
		new_heap();
		must(clone(keep_address_space, stack + sizeof(stack), CLONE_VM | SIGCHLD, NULL) >
		     0);
		execl("/bin/sh", "sh", "-c", "kill -STOP $$", NULL);
		_exit(1);
	}
	await_stop(pid);
	EXPECT_EQ(0, proc_rows("heaps"));
	end_child(pid);
}

static void *register_after_leader(void *leader)
{
	pthread_join(*(pthread_t *)leader, NULL);
	add_type(new_heap().page, "frame", 77, 1);
	pause();
	return NULL;
}

TEST(a_process_whose_leader_has_exited_is_still_shown)
{
	static pthread_t leader, thread;
	pid_t pid = spawn();

	if (!pid) {
		leader = pthread_self();
		pthread_create(&thread, NULL, register_after_leader, &leader);
		pthread_exit(NULL);
	}
	EXPECT_TRUE(eventually(proc_value("processes", 0, "bytes") == 77));
	EXPECT_EQ(pid, proc_value("processes", 0, "pid"));
	EXPECT_EQ(0, query(EXTMEM_CMD_COLLECT, 0, EXTMEM_A_PID, pid));
	end_child(pid);
	EXPECT_EQ(0, proc_rows("heaps"));
}

TEST(a_reused_port_is_a_new_heap)
{
	struct sockaddr_nl port = { .nl_family = AF_NETLINK, .nl_pid = 424242 };

	close(open_socket());
	for (int round = 0; round < 2; round++) {
		int fd = open_socket();

		must(!bind(fd, (void *)&port, sizeof(port)));
		EXPECT_EQ(-ENOENT, request(fd, EXTMEM_CMD_SAMPLE, 0, 0, 0));
		EXPECT_EQ(0, request(fd, EXTMEM_CMD_REGISTER, 0, EXTMEM_A_ADDRESS,
				     (uintptr_t)new_page()));
		EXPECT_EQ(1, proc_rows("heaps"));
		close(fd);
	}
}

TEST(a_reused_pid_inherits_nothing)
{
	int fd = open_socket();
	pid_t old = spawn();

	if (!old)
		_exit(-request(fd, EXTMEM_CMD_REGISTER, 0, EXTMEM_A_ADDRESS,
			       (uintptr_t)new_page()));
	ASSERT_EQ(0, reap(old));
	must(write_file("/proc/sys/kernel/ns_last_pid", "%d", old - 1));
	ASSERT_EQ(old, stopped_client(55));
	ASSERT_EQ(0, query(EXTMEM_CMD_PROCESS_GET, 0, EXTMEM_A_PID, old));
	EXPECT_EQ(1, answer.rows[0].value[EXTMEM_A_HEAPS]);
	EXPECT_EQ(55, answer.rows[0].value[EXTMEM_A_BYTES]);
	end_child(old);
}

TEST(an_ended_heap_keeps_its_last_figures)
{
	pid_t pid = stopped_client(4321);
	int found = 0;

	end_child(pid);
	for (int rows = dump(EXTMEM_CMD_ENDED_GET), i = 0; i < rows; i++) {
		const struct row *row = &answer.rows[i];

		if (row->value[EXTMEM_A_PID] == (uint64_t)pid && row->first_type_bytes == 4321)
			found += row->has[EXTMEM_A_ENDED_NS] && !row->has[EXTMEM_A_OOM_KILLED];
	}
	EXPECT_EQ(1, found);
}

TEST(unloading_clears_every_ceiling)
{
	struct heap heap = new_heap();
	int proc = open("/proc/extmem/heaps", O_RDONLY);
	char byte;

	heap.page->trigger = 0;
	ASSERT_EQ(0, system("rmmod extmem"));
	EXPECT_EQ(0, heap.page->ceiling);
	EXPECT_EQ(EXTMEM_TRIGGER_NOW, heap.page->trigger);
	EXPECT_EQ(-1, read(proc, &byte, 1));
	ASSERT_EQ(0, system("insmod \"$EXTMEM_KO\""));
}

TEST_HARNESS_MAIN
