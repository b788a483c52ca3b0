// SPDX-License-Identifier: GPL-2.0-only
/* Who sees whom, and who may ask whom to collect. */
#include <kselftest_harness.h>
#include <sched.h>

#include "cgroups.h"
#include "client.h"

#define ALICE	1001
#define BOB	1002

#define CONTAINER	(CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWNET | CLONE_NEWCGROUP)

static pid_t client_of(uid_t uid, bool dumpable)
{
	pid_t pid = spawn();

	if (!pid) {
		cgroup_make("tenant", "256M");
		cgroup_join("tenant");
		become(uid);
		prctl(PR_SET_DUMPABLE, dumpable);
		add_type(new_heap().page, "frame", uid, 1);
		_exit(raise(SIGSTOP));
	}
	await_stop(pid);
	return pid;
}

/* Returns in a new process that is the init of new namespaces. */
static void enter_container(uid_t uid)
{
	pid_t pid;

	become(uid);
	must(!unshare(CONTAINER));
	must(write_file("/proc/self/uid_map", "0 %u 1", uid));
	pid = spawn();
	if (pid)
		_exit(reap(pid));
}

static void must_see(int heaps, uint64_t bytes)
{
	must(proc_rows("heaps") == heaps && proc_rows("types") == heaps);
	must(proc_rows("processes") == heaps && summary_value("bytes") == bytes);
	must(dump(EXTMEM_CMD_HEAP_GET) == heaps && dump(EXTMEM_CMD_PROCESS_GET) == heaps);
	must(proc_value("domains", 0, "heaps") == heaps);
	must(heaps || (proc_rows("domains") == 1 && !proc_value("domains", 0, "granted")));
}

TEST(a_user_sees_and_asks_only_their_own)
{
	pid_t alice = client_of(ALICE, true), bob = client_of(BOB, true);
	uint64_t bobs_heap = proc_value("heaps", 1, "id");

	must_see(2, ALICE + BOB);
	become(ALICE);
	must_see(1, ALICE);
	EXPECT_EQ(NULL, strstr(read_file("/proc/extmem/summary"), "interval_ns"));
	EXPECT_EQ(0, query(EXTMEM_CMD_COLLECT, 0, EXTMEM_A_PID, alice));
	EXPECT_EQ(-EPERM, query(EXTMEM_CMD_COLLECT, 0, EXTMEM_A_PID, bob));
	EXPECT_EQ(-ENOENT, query(EXTMEM_CMD_PROCESS_GET, 0, EXTMEM_A_PID, bob));
	EXPECT_EQ(-ENOENT, query(EXTMEM_CMD_HEAP_GET, 0, EXTMEM_A_ID, bobs_heap));
	EXPECT_EQ(-EPERM, dump(EXTMEM_CMD_ENDED_GET));
}

TEST(a_process_that_is_not_dumpable_is_hidden_from_its_user)
{
	pid_t pid = client_of(ALICE, false);

	must_see(1, ALICE);
	become(ALICE);
	must_see(0, 0);
	end_child(pid);
}

TEST(a_container_works_and_sees_nothing_outside)
{
	pid_t outside = client_of(ALICE, true), pid = spawn();

	if (!pid) {
		cgroup_make("hidden", "200M");
		cgroup_make("hidden/container", "max");
		cgroup_join("hidden/container");
		enter_container(ALICE);
		must_see(0, 0);
		must(query(EXTMEM_CMD_COLLECT, 0, EXTMEM_A_PID, outside) == -ESRCH);
		must(dump(EXTMEM_CMD_ENDED_GET) == -EPERM);

		add_type(new_heap().page, "frame", 5, 1);
		must_see(1, 5);
		must(proc_value("heaps", 0, "pid") == 1 && proc_value("heaps", 0, "uid") == 0);
		must(dump(EXTMEM_CMD_HEAP_GET) == 1 && !strcmp(answer.rows[0].cgroup, "/"));
		must(dump(EXTMEM_CMD_DOMAIN_GET) == 2 && !answer.rows[1].has[EXTMEM_A_CGROUP]);
		must(answer.rows[1].value[EXTMEM_A_LIMIT] == 200 * MiB);
		must(!strstr(read_file("/proc/extmem/domains"), "hidden"));
		must(!query(EXTMEM_CMD_COLLECT, 0, EXTMEM_A_PID, 1));
		_exit(0);
	}
	EXPECT_EQ(0, reap(pid));
	end_child(outside);
}

TEST(a_container_is_hidden_from_other_users_and_other_containers)
{
	pid_t pid = spawn(), other;

	if (!pid) {
		enter_container(ALICE);
		add_type(new_heap().page, "frame", 5, 1);
		pause();
	}
	ASSERT_TRUE(eventually(summary_value("bytes") == 5));
	for (int kind = 0; kind < 3; kind++) {
		pid_t inside = proc_value("heaps", 0, "pid");

		other = spawn();
		if (!other) {
			kind ? enter_container(kind == 1 ? ALICE : BOB) : become(BOB);
			must_see(0, 0);
			_exit(!query(EXTMEM_CMD_COLLECT, 0, EXTMEM_A_PID, inside));
		}
		EXPECT_EQ(0, reap(other));
	}
	EXPECT_EQ(0, proc_value("heaps", 0, "asked"));
	end_child(pid);
	EXPECT_TRUE(eventually(!proc_rows("heaps")));
}

TEST(a_descriptor_shows_what_its_opener_may_see)
{
	int proc, fd = open_socket();
	pid_t bob = client_of(BOB, true);

	/* More than the kernel sends before the first read. */
	for (int i = 0; i < 100; i++)
		new_heap();
	must(!setegid(ALICE) && !seteuid(ALICE));
	proc = open("/proc/extmem/heaps", O_RDONLY);
	must(!send_message(fd, new_request(EXTMEM_CMD_HEAP_GET, NLM_F_DUMP)));
	must(!seteuid(0) && !setegid(0));

	EXPECT_EQ(1, count_lines(read_fd(proc)));
	EXPECT_EQ(0, receive_answer(fd) ?: answer.nr_rows);
	EXPECT_EQ(101, proc_rows("heaps"));
	end_child(bob);
}

TEST_HARNESS_MAIN
