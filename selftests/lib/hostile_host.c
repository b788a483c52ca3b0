// SPDX-License-Identifier: GPL-2.0-only
/* The library in a process that denies it things, or takes them away. */
#include "../../libextmem/src/base/os.h"

#include <dlfcn.h>
#include <kselftest_harness.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "runtime.h"

static void filter(int number, uint32_t on_match, uint32_t otherwise)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, on_match),
		BPF_STMT(BPF_RET | BPF_K, otherwise),
	};
	struct sock_fprog program = { ARRAY_SIZE(code), code };

	must(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	must(!prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program));
}

static void must_pace(void)
{
	int before = rt.collections;

	for (int i = 0; i < 1000; i++)
		if (make_garbage(FRAME))
			extmem_poll(rt.heap);
	must(rt.collections > before && stats().bytes < 64 * MiB);
}

TEST(prompt_releases_bring_no_request_and_no_system_call)
{
	struct extmem_charge charges[4] = { 0 };
	pid_t pid = spawn();

	if (!pid) {
		runtime_start(&rt);
		filter(SYS_exit_group, SECCOMP_RET_ALLOW, SECCOMP_RET_KILL_PROCESS);
		for (int i = 0; i < 1000000; i++) {
			extmem_release(&charges[i % 4]);
			extmem_set(&charges[i % 4], rt.type, 64 * KiB);
			if (extmem_pending(rt.heap))
				_exit(1);
		}
		_exit(rt.wakes);
	}
	EXPECT_EQ(0, reap(pid));
}

TEST(a_charge_makes_no_system_call_however_far_the_heap_grows)
{
	pid_t pid = spawn();

	if (!pid) {
		runtime_start(&rt);
		filter(SYS_exit_group, SECCOMP_RET_ALLOW, SECCOMP_RET_KILL_PROCESS);
		for (int i = 0; i < 10000; i++)
			make_garbage(16 * MiB);
		_exit(!rt.wakes || !extmem_pending(rt.heap));
	}
	EXPECT_EQ(0, reap(pid));
}

TEST(netlink_is_denied)
{
	filter(SYS_socket, SECCOMP_RET_ERRNO | EAFNOSUPPORT, SECCOMP_RET_ALLOW);
	runtime_start(&rt);
	must_pace();
	EXPECT_EQ(EXTMEM_MODE_ALONE, stats().mode);
	EXPECT_NE(NULL, strstr(stats().why, "there is no netlink socket"));
}

TEST(memfd_is_denied)
{
	filter(SYS_memfd_create, SECCOMP_RET_ERRNO | EPERM, SECCOMP_RET_ALLOW);
	runtime_start(&rt);
	must_pace();
	EXPECT_EQ(getenv("EXTMEM_KO") ? EXTMEM_MODE_MODULE : EXTMEM_MODE_ALONE, stats().mode);
}

TEST(files_may_not_grow)
{
	pid_t pid = spawn();

	if (!pid) {
		setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 0 });
		runtime_start(&rt);
		must_pace();
		_exit(0);
	}
	EXPECT_EQ(0, reap(pid));
}

TEST(descriptors_have_run_out)
{
	must(!setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 3, 3 }));
	runtime_start(&rt);
	must_pace();
	EXPECT_EQ(-EMFILE, extmem_heap_fd(rt.heap));
	EXPECT_EQ(0, extmem_reserve(rt.heap, MiB));
	runtime_end(&rt);
}

TEST(the_host_closes_our_descriptors_and_reuses_their_numbers)
{
	int ends[2], last = 0;
	char byte;

	runtime_start(&rt);
	EXPECT_FALSE(readable_within(0));
	must(!syscall(SYS_close_range, 3, ~0U, 0));
	must(!pipe2(ends, O_NONBLOCK) && write(ends[1], "x", 1) == 1);
	for (int i = 0; i < 64; i++)
		last = dup(ends[i % 2]);

	must_pace();
	EXPECT_EQ(getenv("EXTMEM_KO") ? EXTMEM_MODE_MODULE : EXTMEM_MODE_ALONE, stats().mode);
	EXPECT_GT(extmem_heap_fd(rt.heap), last);
	runtime_end(&rt);
	for (int fd = 3; fd <= last; fd++)
		EXPECT_NE(-1, fcntl(fd, F_GETFD));
	EXPECT_EQ(1, read(ends[0], &byte, 1));
	EXPECT_EQ(-1, read(ends[0], &byte, 1));
}

TEST(a_charge_leaves_errno_alone)
{
	runtime_start(&rt);
	errno = ENOTTY;
	make_garbage(GiB);
	extmem_poll(rt.heap);
	EXPECT_EQ(ENOTTY, errno);
}

static void *measure_stack(void *bytes)
{
	pthread_attr_t attr;

	must(!pthread_getattr_np(pthread_self(), &attr));
	pthread_attr_getstacksize(&attr, bytes);
	return NULL;
}

TEST(the_default_stack_is_as_small_as_musl_s)
{
	pthread_attr_t attr;
	pthread_t thread;
	size_t bytes = 0;

	must(!pthread_attr_init(&attr) && !pthread_attr_setstacksize(&attr, 128 * KiB) &&
	     !pthread_setattr_default_np(&attr));
	must(!extmem_thread_start(&thread, measure_stack, &bytes) && !pthread_join(thread, NULL));
	EXPECT_GE(bytes, MiB);
}

#define CALL(library, name, ...)	((typeof(name) *)dlsym(library, #name))(__VA_ARGS__)

static enum extmem_answer decline(void *ctx, const struct extmem_request *request)
{
	return EXTMEM_DECLINED;
}

TEST(the_library_is_unloaded_before_the_last_release)
{
	struct extmem_heap_opts opts = { .size = sizeof(opts), .collect = decline };
	void *library = dlopen("libextmem.so.0", RTLD_NOW);
	struct extmem_charge charge = { 0 };
	const struct extmem_api *api;
	struct extmem_heap *heap;
	struct extmem_type *type;

	ASSERT_NE(NULL, library);
	api = CALL(library, extmem_api);
	ASSERT_EQ(0, CALL(library, extmem_heap_create, &opts, &heap));
	ASSERT_EQ(0, api->type(heap, "frame", NULL, &type));
	api->set(&charge, type, FRAME);
	CALL(library, extmem_heap_destroy, heap);
	dlclose(library);
	api->release(&charge);
	EXPECT_EQ(NULL, strstr(read_file("/proc/self/maps"), "memfd:extmem"));
}

TEST_HARNESS_MAIN
