// SPDX-License-Identifier: GPL-2.0-only
/* The environment. */
#include <kselftest_harness.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "runtime.h"

static void start_with(const char *name, const char *value)
{
	catch_messages();
	setenv(name, value, 1);
	runtime_start(&rt);
}

TEST(off_counts_but_is_invisible_and_never_asks)
{
	start_with("EXTMEM_MODE", " Off\r\n");
	EXPECT_EQ(EXTMEM_OK, make_garbage(100 * GiB));
	EXPECT_EQ(0, extmem_poll(rt.heap) + extmem_reserve(rt.heap, 1000 * GiB));
	EXPECT_EQ(-1, extmem_dispatch(rt.heap));
	EXPECT_EQ(EXTMEM_MODE_OFF, stats().mode);
	EXPECT_STREQ("EXTMEM_MODE is off", stats().why);
	EXPECT_EQ(100 * GiB, stats().bytes);
	EXPECT_EQ(NULL, strstr(read_file("/proc/self/maps"), "memfd:extmem"));
	EXPECT_STREQ("", messages);
}

TEST(observe_is_visible_and_never_asks)
{
	start_with("EXTMEM_MODE", "observe");
	EXPECT_EQ(EXTMEM_OK, make_garbage(100 * GiB));
	EXPECT_EQ(0, stats().requests);
	EXPECT_NE(NULL, strstr(read_file("/proc/self/maps"), "memfd:extmem"));
}

TEST(each_bad_value_is_named_and_leaves_the_default)
{
	setenv("EXTMEM_MODE", "of\x1b", 1);
	setenv("EXTMEM_SEED", "-1", 1);
	setenv("EXTMEM_VERIFY", "2", 1);
	setenv("EXTMEM_TRACK", "", 1);
	start_with("EXTMEM_BUDGET", "lots");
	EXPECT_STREQ("EXTMEM_MODE=of? is ignored: it must be on, alone, observe or off\n"
		     "EXTMEM_SEED=-1 is ignored: it must be a whole number\n"
		     "EXTMEM_VERIFY=2 is ignored: it must be 0 or 1\n"
		     "EXTMEM_BUDGET=lots is ignored: it must be a size such as 256M, up to 64T\n",
		     messages);
	EXPECT_FALSE(extmem_pending(rt.heap));
	EXPECT_EQ(EXTMEM_PENDING, make_garbage(5 * MiB));
}

static enum extmem_answer decline(void *ctx, const struct extmem_request *request)
{
	return EXTMEM_DECLINED;
}

TEST(requiring_a_module_that_is_not_used_fails_and_says_why)
{
	struct extmem_heap_opts opts = { .size = sizeof(opts), .collect = decline };
	struct extmem_heap *heap;

	setenv("EXTMEM_MODE", "alone", 1);
	setenv("EXTMEM_REQUIRE_MODULE", "1", 1);
	EXPECT_EQ(-ENODEV, extmem_heap_create(&opts, &heap));
	EXPECT_STREQ("EXTMEM_REQUIRE_MODULE is set, but EXTMEM_MODE is alone", extmem_last_error());
}

TEST(the_budget_is_for_all_of_a_process_s_heaps)
{
	struct extmem_charge held = { 0 };
	static struct runtime other;

	rt.opts.headroom = GiB;
	start_with("EXTMEM_BUDGET", "32m");
	runtime_start(&other);
	extmem_set(&held, other.type, 20 * MiB);
	for (int i = 0; i < 1000; i++)
		if (make_garbage(FRAME))
			extmem_poll(rt.heap);
	EXPECT_EQ(EXTMEM_REASON_BUDGET, rt.request.reason);
	EXPECT_LE(stats().peak_bytes, 12 * MiB + FRAME);
	EXPECT_GE(stats().peak_bytes, 11 * MiB);
}

static char *temporary_path(void)
{
	static char path[64];

	snprintf(path, sizeof(path), "/tmp/extmem-pressure.%d", getpid());
	return path;
}

TEST(systemd_s_fifo_brings_a_request)
{
	must(!mkfifo(temporary_path(), 0600));
	start_with("MEMORY_PRESSURE_WATCH", temporary_path());
	EXPECT_FALSE(readable_within(0));
	must(write_file(temporary_path(), "x") && !unlink(temporary_path()));
	EXPECT_TRUE(loop_until_collections(1));
	EXPECT_EQ(EXTMEM_REASON_SYSTEMD, rt.request.reason);
	EXPECT_EQ(1, rt.trims);
	EXPECT_FALSE(readable_within(0));
}

TEST(systemd_s_socket_gets_its_data_and_may_close)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int peer, listener = socket(AF_UNIX, SOCK_STREAM, 0);
	char data[16] = "";

	strcpy(address.sun_path, temporary_path());
	must(!bind(listener, (void *)&address, sizeof(address)) && !listen(listener, 1));
	setenv("MEMORY_PRESSURE_WRITE", "aGVsbG8=", 1);
	start_with("MEMORY_PRESSURE_WATCH", temporary_path());
	unlink(temporary_path());
	peer = accept(listener, NULL, NULL);
	EXPECT_EQ(5, read(peer, data, sizeof(data)));
	EXPECT_STREQ("hello", data);
	EXPECT_EQ(1, write(peer, "x", 1));
	EXPECT_TRUE(loop_until_collections(1));
	close(peer);
	extmem_dispatch(rt.heap);
	EXPECT_FALSE(readable_within(0));
	EXPECT_EQ(1, rt.collections);
}

TEST(a_bad_systemd_setting_is_named)
{
	start_with("MEMORY_PRESSURE_WATCH", "/nonexistent");
	EXPECT_STREQ("MEMORY_PRESSURE_WATCH=/nonexistent is ignored: No such file or directory\n",
		     messages);
}

TEST_HARNESS_MAIN
