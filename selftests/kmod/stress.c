// SPDX-License-Identifier: GPL-2.0-only
/*
 * Everything at once, racing with rmmod and insmod. The guest's runner fails the
 * run on any warning, leak or hang.
 */
#include <kselftest_harness.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/syscall.h>

#include "cgroups.h"
#include "client.h"

#define ROUNDS	200
#define ACTORS	4

static struct {
	atomic_bool stop;
	atomic_int registered, rows, deeds;
} *shared;

static uint64_t seed;

static uint64_t below(uint64_t bound)
{
	return random_below(&seed, bound);
}

static const char *some_cgroup(void)
{
	static const char *const names[] = { "stress/a", "stress/b", "stress/c" };

	return names[below(ARRAY_SIZE(names))];
}

static struct heap some_heap(void)
{
	struct heap heap;

	family = 0;
	if (!try_heap(&heap))
		shared->registered++;
	add_type(heap.page, "frame", below(64 * MiB), 1);
	return heap;
}

static void *outlive_leader(void *unused)
{
	some_heap();
	_exit(0);
}

static void move_cgroup(const struct heap *heap)
{
	mkdir(cgroup_path(some_cgroup(), ""), 0755);
	write_file(cgroup_path(some_cgroup(), "memory.max"), "%dM", 100 + (int)below(200));
	write_file(cgroup_path(some_cgroup(), "cgroup.procs"), "0");
	request(heap->fd, EXTMEM_CMD_SAMPLE, 0, EXTMEM_A_WAIT, 0);
	write_file("/sys/fs/cgroup/cgroup.procs", "0");
	rmdir(cgroup_path(some_cgroup(), ""));
}

static void read_everything(int fd)
{
	static const char *const files[] = { "summary", "processes", "heaps", "types", "domains" };
	static const int dumps[] = { EXTMEM_CMD_HEAP_GET, EXTMEM_CMD_PROCESS_GET,
				     EXTMEM_CMD_DOMAIN_GET, EXTMEM_CMD_ENDED_GET };

	proc_rows(files[below(ARRAY_SIZE(files))]);
	if (dump(dumps[below(ARRAY_SIZE(dumps))]) > 0)
		shared->rows++;
	request(fd, EXTMEM_CMD_COLLECT, 0, EXTMEM_A_PID, getpid() + below(5) - 2);
	/* A dump that nobody reads. */
	send_message(fd, new_request(EXTMEM_CMD_ENDED_GET, NLM_F_DUMP));
}

static void act(int deed)
{
	struct heap heap;
	pthread_t thread;

	if (deed == 0)
		must(!unshare(CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWCGROUP |
			      (below(8) ? 0 : CLONE_NEWNET)));
	if (deed == 0 && fork())
		_exit(wait(NULL) < 0);
	heap = some_heap();

	if (deed == 1) {
		end_heap(&heap);
		some_heap();
	} else if (deed == 2) {
		fcntl(heap.fd, F_SETFD, 0);
		execl("/run/extmem-vm/busybox", "true", NULL);
	} else if (deed == 3 && !fork()) {
		usleep(below(50000));
	} else if (deed == 4 && !pthread_create(&thread, NULL, outlive_leader, NULL)) {
		syscall(SYS_exit, 0);
	} else if (deed == 5) {
		move_cgroup(&heap);
	} else if (deed >= 6 || deed == 0) {
		read_everything(heap.fd);
	}
	_exit(0);
}

static void run_actor(void)
{
	while (!shared->stop) {
		int deed = below(8), status;
		pid_t pid = spawn();

		if (!pid)
			act(deed);
		if (!below(4)) {
			usleep(below(20000));
			kill(pid, SIGKILL);
		}
		status = reap(pid);
		must(!status || status == 128 + SIGKILL);
		shared->deeds++;
	}
	_exit(0);
}

TEST(clients_race_with_reloads)
{
	int module = open(getenv("EXTMEM_KO") ?: "", O_RDONLY | O_CLOEXEC);
	pid_t actors[ACTORS];

	shared = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	cgroup_make("stress", "512M");
	cgroup_make("stress/a", "max");
	for (int i = 0; i < ACTORS; i++) {
		seed = i + 1;
		actors[i] = spawn();
		if (!actors[i])
			run_actor();
	}

	for (int round = 0; round < ROUNDS; round++) {
		int goal = shared->registered + 4;

		ASSERT_TRUE(eventually(shared->registered >= goal));
		/* A dump under way holds the module. */
		ASSERT_TRUE(eventually(!syscall(SYS_delete_module, "extmem", O_NONBLOCK)));
		ASSERT_EQ(0, syscall(SYS_finit_module, module, "", 0));
	}
	shared->stop = true;
	for (int i = 0; i < ACTORS; i++)
		EXPECT_EQ(0, reap(actors[i]));
	TH_LOG("%d deeds, %d heaps, %d dumps", shared->deeds, shared->registered, shared->rows);
	EXPECT_GT((int)shared->rows, 0);
	EXPECT_TRUE(eventually(!proc_rows("heaps") && proc_rows("domains") == 1));
}

TEST_HARNESS_MAIN
