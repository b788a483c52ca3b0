// SPDX-License-Identifier: GPL-2.0-only
/* What the module accepts as a heap, and how it refuses the rest. */
#include <kselftest_harness.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "client.h"

#define RW	(PROT_READ | PROT_WRITE)

static int register_at(const void *address)
{
	return query(EXTMEM_CMD_REGISTER, 0, EXTMEM_A_ADDRESS, (uintptr_t)address);
}

/* With an errno and a sentence that names the cause, and with nothing changed. */
#define EXPECT_REFUSED(call, error, cause) do {				\
	EXPECT_EQ(-(error), call);					\
	EXPECT_NE(NULL, strstr(answer.sentence, cause))			\
		TH_LOG("the sentence was '%s'", answer.sentence);	\
	EXPECT_EQ(0, proc_rows("heaps"));				\
} while (0)

TEST(a_new_heap_gets_an_id_and_a_ceiling_within_the_room)
{
	struct heap heap = new_heap();

	EXPECT_EQ(heap.id, heap.page->id);
	EXPECT_GT(heap.page->ceiling, 16 * MiB);
	EXPECT_LE(heap.page->ceiling, heap.page->room);
	EXPECT_EQ(EXTMEM_TRIGGER_NOW, heap.page->trigger);
	EXPECT_GT(new_heap().id, heap.id);
}

TEST(a_socket_has_one_heap)
{
	struct heap heap = new_heap();

	EXPECT_EQ(-EEXIST, request(heap.fd, EXTMEM_CMD_REGISTER, 0, EXTMEM_A_ADDRESS,
				   (uintptr_t)new_page()));
	EXPECT_EQ(1, proc_rows("heaps"));
}

TEST(bad_addresses_are_refused)
{
	struct extmem_page *page = new_page();

	EXPECT_REFUSED(register_at(NULL), EFAULT, "no writable");
	EXPECT_REFUSED(register_at((char *)page + 8), EINVAL, "multiple of 4096");
	EXPECT_REFUSED(register_at((void *)0xffffffff81000000), EFAULT, "no writable");
	mprotect(page, EXTMEM_PAGE_BYTES, PROT_READ);
	EXPECT_REFUSED(register_at(page), EFAULT, "no writable");
	munmap(page, EXTMEM_PAGE_BYTES);
	EXPECT_REFUSED(register_at(page), EFAULT, "no writable");
	EXPECT_REFUSED(register_at(mmap(NULL, 4096, RW, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)),
		       EFAULT, "resident");
}

TEST(a_wrong_magic_or_version_is_refused)
{
	struct extmem_page *page = new_page();

	page->version++;
	EXPECT_REFUSED(register_at(page), EPROTONOSUPPORT, "version");
	page->magic++;
	EXPECT_REFUSED(register_at(page), EINVAL, "magic");
	EXPECT_EQ(0, page->ceiling);
}

TEST(a_page_of_a_file_is_refused)
{
	int fd;

	/* ramfs has the one writable file in the guest that is not backed by swap. */
	must(!system("mkdir -p /tmp/ramfs && mount -t ramfs none /tmp/ramfs"));
	fd = open("/tmp/ramfs/page", O_RDWR | O_CREAT, 0600);
	must(!system("umount -l /tmp/ramfs") && !ftruncate(fd, 4096));
	EXPECT_LT(register_at(init_page(mmap(NULL, 4096, RW, MAP_SHARED, fd, 0))), 0);
	EXPECT_NE('\0', answer.sentence[0]);
	EXPECT_EQ(0, proc_rows("heaps"));
}

TEST(a_huge_page_is_refused)
{
	const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_HUGETLB;

	must(write_file("/proc/sys/vm/nr_hugepages", "1"));
	EXPECT_REFUSED(register_at(init_page(mmap(NULL, 2 * MiB, RW, flags, -1, 0))), EINVAL,
		       "small");
	must(write_file("/proc/sys/vm/nr_hugepages", "0"));
}

TEST(a_page_that_is_truncated_and_unmapped_keeps_its_last_figures)
{
	int fd = open_socket(), memfd = memfd_create("page", 0);
	struct extmem_page *page;

	must(!ftruncate(memfd, 4096));
	page = init_page(mmap(NULL, 4096, RW, MAP_SHARED, memfd, 0));
	add_type(page, "frame", 1234, 1);
	ASSERT_EQ(0, request(fd, EXTMEM_CMD_REGISTER, 0, EXTMEM_A_ADDRESS, (uintptr_t)page));
	must(!ftruncate(memfd, 0) && !munmap(page, 4096) && !close(memfd));
	EXPECT_EQ(0, request(fd, EXTMEM_CMD_SAMPLE, 0, EXTMEM_A_WAIT, 0));
	EXPECT_EQ(1234, proc_value("heaps", 0, "bytes"));
}

static int write_request(int fd, struct nl_msg *message)
{
	must(write(fd, nlmsg_hdr(message), nlmsg_hdr(message)->nlmsg_len) > 0);
	return receive_answer(fd);
}

TEST(a_request_by_write_is_refused)
{
	int fd = open_socket();
	struct nl_msg *message = new_request(EXTMEM_CMD_REGISTER, 0);

	nla_put_u64(message, EXTMEM_A_ADDRESS, (uintptr_t)new_page());
	EXPECT_REFUSED(write_request(fd, message), EPERM, "explicit address");
	EXPECT_REFUSED(write_request(fd, new_request(EXTMEM_CMD_HEAP_GET, NLM_F_DUMP)), EPERM,
		       "explicit address");
}

TEST(malformed_messages_are_refused)
{
	int fd = open_socket();
	struct nl_msg *message = new_request(EXTMEM_CMD_REGISTER, 0);

	nla_put_u32(message, EXTMEM_A_ADDRESS, 4096);
	EXPECT_REFUSED(send_message(fd, message) ?: receive_answer(fd), EINVAL, "length");
	EXPECT_REFUSED(query(EXTMEM_CMD_REGISTER, 0, 0, 0), EINVAL, "address is missing");
	EXPECT_REFUSED(query(EXTMEM_CMD_REGISTER, 0, EXTMEM_A_ROOM, 1), EINVAL,
		       "Unknown attribute");
	EXPECT_REFUSED(query(EXTMEM_CMD_HEAP_GET, 0, 0, 0), EINVAL, "by its id");
	EXPECT_REFUSED(query(EXTMEM_CMD_HEAP_GET, 0, EXTMEM_A_ID, UINT64_MAX), ENOENT, "no such");
	EXPECT_REFUSED(query(EXTMEM_CMD_HEAP_GET, NLM_F_DUMP, EXTMEM_A_ID, 1), EINVAL, "no id");
	EXPECT_REFUSED(query(EXTMEM_CMD_PROCESS_GET, 0, 0, 0), EINVAL, "pid is missing");
	EXPECT_REFUSED(query(EXTMEM_CMD_COLLECT, 0, EXTMEM_A_PID, 0), ERANGE, "out of range");
	EXPECT_REFUSED(query(EXTMEM_CMD_COLLECT, 0, EXTMEM_A_PID, UINT32_MAX), ESRCH, "no such");
	EXPECT_REFUSED(query(EXTMEM_CMD_COLLECT, 0, EXTMEM_A_PID, 1), ENOENT, "no registered heap");
	EXPECT_REFUSED(query(EXTMEM_CMD_SAMPLE, 0, 0, 0), ENOENT, "no heap");
	EXPECT_EQ(-EOPNOTSUPP, query(EXTMEM_CMD_MAX + 1, 0, 0, 0));
}

TEST(a_datagram_holds_one_request)
{
	struct sockaddr_nl kernel = { .nl_family = AF_NETLINK };
	struct heap heap = new_heap();
	struct nl_msg *message = new_request(EXTMEM_CMD_SAMPLE, 0);
	size_t len = nlmsg_hdr(message)->nlmsg_len;
	char twice[64];

	memcpy(mempcpy(twice, nlmsg_hdr(message), len), nlmsg_hdr(message), len);
	must(sendto(heap.fd, twice, 2 * len, 0, (void *)&kernel, sizeof(kernel)) > 0);
	EXPECT_EQ(-EINVAL, receive_answer(heap.fd));
	EXPECT_NE(NULL, strstr(answer.sentence, "last message"));
}

static pid_t fill_cap(const char *cause, int expected)
{
	pid_t pid = spawn();
	struct heap heap;
	int heaps = 0;

	if (pid) {
		await_stop(pid);
		return pid;
	}
	become(NOBODY);
	while (!try_heap(&heap))
		heaps++;
	must(heaps == expected && strstr(answer.sentence, cause));
	_exit(raise(SIGSTOP));
}

TEST(caps_on_heaps_hold_for_a_process_and_for_a_user)
{
	const char *cap = "/sys/module/extmem/parameters/max_user_heaps";
	pid_t first;

	must(write_file(cap, "16"));
	first = fill_cap("this process", 4);
	fill_cap("this process", 4);
	fill_cap("this process", 4);
	fill_cap("this user", 4);
	fill_cap("this user", 0);
	end_child(first);
	fill_cap("this user", 4);
	must(write_file(cap, "4096"));
	EXPECT_EQ(16, proc_rows("heaps"));
}

#define SHMEM_ENABLED	"/sys/kernel/mm/transparent_hugepage/shmem_enabled"
#define MAX_HUGE	"/sys/module/extmem/parameters/max_user_huge_mib"

FIXTURE(huge_shmem) {};

FIXTURE_SETUP(huge_shmem)
{
	must(write_file(SHMEM_ENABLED, "always"));
}

FIXTURE_TEARDOWN_PARENT(huge_shmem)
{
	must(write_file(SHMEM_ENABLED, "never"));
	write_file(MAX_HUGE, "64");
}

static int register_memfd(int fd, size_t size)
{
	int memfd = memfd_create("page", 0);

	must(!ftruncate(memfd, size));
	return request(fd, EXTMEM_CMD_REGISTER, 0, EXTMEM_A_ADDRESS,
		       (uintptr_t)init_page(mmap(NULL, size, RW, MAP_SHARED, memfd, 0)));
}

/* Linux 6.1 gives even the smallest file a huge page. */
TEST_F(huge_shmem, any_user_can_register_a_memfd)
{
	pid_t pid = spawn();

	if (!pid) {
		become(NOBODY);
		_exit(-register_memfd(open_socket(), EXTMEM_PAGE_BYTES));
	}
	EXPECT_EQ(0, reap(pid));
}

static int64_t pinned_kib(void)
{
	return strtoll(strstr(read_file("/proc/self/status"), "VmPin:") + 6, NULL, 10);
}

static void fill_huge_cap(void)
{
	int first = open_socket();

	become(NOBODY);
	must(!register_memfd(first, 2 * MiB) && !register_memfd(open_socket(), 2 * MiB));
	must(pinned_kib() == 4096);
	must(register_memfd(open_socket(), 2 * MiB) == -EDQUOT);
	must(strstr(answer.sentence, "max_user_huge_mib"));
	close(first);
	must(eventually(pinned_kib() == 2048));
	must(!register_memfd(open_socket(), 2 * MiB));
}

TEST_F(huge_shmem, a_huge_page_counts_whole_against_its_user_s_cap)
{
	pid_t pid;

	must(write_file(MAX_HUGE, "4"));
	pid = spawn();
	if (!pid) {
		fill_huge_cap();
		_exit(0);
	}
	EXPECT_EQ(0, reap(pid));
}

TEST(requests_past_their_rate_are_refused)
{
	struct heap heap = new_heap();
	int err = 0, sent;

	for (sent = 0; !err && sent < 100000; sent++)
		err = request(heap.fd, EXTMEM_CMD_COLLECT, 0, EXTMEM_A_PID, getpid());
	EXPECT_EQ(-EBUSY, err);
	EXPECT_GT(sent, 100);
	EXPECT_NE(NULL, strstr(answer.sentence, "too often"));
	EXPECT_TRUE(eventually(!request(heap.fd, EXTMEM_CMD_COLLECT, 0, EXTMEM_A_PID, getpid())));
}

TEST_HARNESS_MAIN
