// SPDX-License-Identifier: GPL-2.0-only
/* /proc and netlink show what the pages hold. */
#include <kselftest_harness.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "../../kmod/counters.h"
#include "client.h"

static void set_lane(struct extmem_page *page, int nr, int type, int bytes, int objects)
{
	page->types[EXTMEM_LANE_SLOT(nr)].lane = bytes * (1 << EXTMEM_LANE_BYTES_SHIFT) +
		((objects + EXTMEM_LANE_BIAS) << EXTMEM_LANE_OBJECTS_SHIFT) + type;
}

static void fill_two_heaps(void)
{
	struct extmem_page *page = new_heap().page;

	add_type(page, "frame", 5000, 7);
	page->types[0].remote_bytes = -7000;
	page->types[0].remote_objects = -4;
	set_lane(page, 0, 0, 6500, 3);
	set_lane(page, 1, 0, -500, -1);
	/* One for a type that does not exist, and one that is not in use. */
	set_lane(page, 2, 63, 1, 1);
	set_lane(page, 3, 0, 1, 1);
	page->nr_lanes = 3;
	add_type(page, "mapped", 900, 1);
	page->types[1].flags = EXTMEM_TYPE_F_UNCOUNTED;
	add_type(page, "negative", -5, -1);
	page->stats = (struct extmem_page_stats){
		.peak_bytes = 9000, .requests = 4, .collections = 3, .freed_bytes = 77,
		.collect_ns = 123, .max_pause_ns = 100, .candidate_overflows = 6,
	};

	page = new_heap().page;
	add_type(page, "frame", 300, 1);
	page->stats.collections = 10;
	page->stats.max_pause_ns = 50;
}

TEST(a_stopped_process_has_exact_figures)
{
	static const struct {
		const char *column;
		int attr;
		int64_t heap, process;
	} expected[] = {
		{ "bytes", EXTMEM_A_BYTES, 4000, 4300 },
		{ "objects", EXTMEM_A_OBJECTS, 5, 6 },
		{ "uncounted_bytes", EXTMEM_A_UNCOUNTED_BYTES, 900, 900 },
		{ "peak_bytes", EXTMEM_A_PEAK_BYTES, 9000, 9300 },
		{ "requests", EXTMEM_A_REQUESTS, 4, 4 },
		{ "collections", EXTMEM_A_COLLECTIONS, 3, 13 },
		{ "freed_bytes", EXTMEM_A_FREED_BYTES, 77, 77 },
		{ "collect_ns", EXTMEM_A_COLLECT_NS, 123, 123 },
		{ "max_pause_ns", EXTMEM_A_MAX_PAUSE_NS, 100, 100 },
		{ "candidate_overflows", EXTMEM_A_CANDIDATE_OVERFLOWS, 6, 6 },
	};
	struct row heap, process;
	pid_t pid = spawn();

	if (!pid) {
		fill_two_heaps();
		_exit(raise(SIGSTOP));
	}
	await_stop(pid);
	ASSERT_EQ(0, query(EXTMEM_CMD_HEAP_GET, 0, EXTMEM_A_ID, proc_value("heaps", 0, "id")));
	heap = answer.rows[0];
	ASSERT_EQ(0, query(EXTMEM_CMD_PROCESS_GET, 0, EXTMEM_A_PID, pid));
	process = answer.rows[0];

	for (size_t i = 0; i < ARRAY_SIZE(expected); i++) {
		EXPECT_EQ(expected[i].heap, proc_value("heaps", 0, expected[i].column));
		EXPECT_EQ(expected[i].heap, (int64_t)heap.value[expected[i].attr]);
		EXPECT_EQ(expected[i].process, proc_value("processes", 0, expected[i].column));
		EXPECT_EQ(expected[i].process, (int64_t)process.value[expected[i].attr]);
	}
	EXPECT_EQ(3, heap.nr_types);
	EXPECT_EQ(4, proc_rows("types"));
	EXPECT_EQ(4000, proc_value("types", 0, "bytes"));
	EXPECT_EQ(pid, proc_value("types", 3, "pid"));
	EXPECT_EQ(4300, summary_value("bytes"));
	EXPECT_EQ(2, summary_value("heaps"));
	end_child(pid);
}

TEST(rss_follows_the_process)
{
	int64_t shown, own;

	/* Or a buffer that is first touched between the two readings could bring in 2 MiB. */
	must(!prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0));
	new_heap();
	must(mmap(NULL, 32 * MiB, PROT_READ | PROT_WRITE,
		  MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0) != MAP_FAILED);
	shown = proc_value("processes", 0, "rss");
	own = strtoll(strchr(read_file("/proc/self/statm"), ' '), NULL, 10) * 4096;
	/* The kernel batches its counts, by up to 64 pages. */
	EXPECT_LE(llabs(shown - own), MiB);
	EXPECT_GE(shown, 31 * MiB);
}

TEST(names_stay_one_word)
{
	struct heap heap = new_heap();

	memset(heap.page->name, 'x', sizeof(heap.page->name));
	add_type(heap.page, "a b\n1 \\\x1b\xff", 1, 1);
	add_type(heap.page, "", 1, 1);
	prctl(PR_SET_NAME, "two words\n");
	EXPECT_NE(NULL,
		  strstr(read_file("/proc/extmem/types"), " a\\x20b\\x0a1\\x20\\x5c\\x1b\\xff\n"));
	EXPECT_NE(NULL, strstr(read_file("/proc/extmem/types"), " 1 1 - -\n"));
	EXPECT_NE(NULL, strstr(read_file("/proc/extmem/heaps"), " two\\x20words\\x0a xxxx"));
	ASSERT_EQ(1, dump(EXTMEM_CMD_HEAP_GET));
	EXPECT_EQ(EXTMEM_NAME_LEN - 1, strlen(answer.rows[0].name));
}

TEST(flags_are_words_joined_by_commas)
{
	static const struct {
		uint32_t flags;
		const char *words;
	} expected[] = {
		{ EXTMEM_HEAP_F_OBSERVE, " observe " },
		{ EXTMEM_HEAP_F_STALLED | EXTMEM_HEAP_F_OBSERVE, " stalled " },
		{ EXTMEM_HEAP_F_AWAITS_TURN, " awaits_turn " },
		{ EXTMEM_HEAP_F_OBSERVE | EXTMEM_HEAP_F_LIMITED, " observe,limited " },
		{ EXTMEM_HEAP_F_STALLED | EXTMEM_HEAP_F_LIMITED | EXTMEM_HEAP_F_DECLINED,
		  " stalled,limited,declined " },
		{ 0, " - " },
	};
	struct heap heap = new_heap();

	for (size_t i = 0; i < ARRAY_SIZE(expected); i++) {
		/* A flag that the module does not know is dropped. */
		heap.page->flags = expected[i].flags | 1U << 31;
		EXPECT_NE(NULL, strstr(read_file("/proc/extmem/heaps"), expected[i].words));
		EXPECT_NE(NULL, strstr(read_file("/proc/extmem/processes"), expected[i].words));
		ASSERT_EQ(1, dump(EXTMEM_CMD_HEAP_GET));
		EXPECT_EQ(expected[i].flags, answer.rows[0].value[EXTMEM_A_FLAGS]);
	}
}

#define COUNTER(member, attr, ...) \
	{ #member, EXTMEM_A_##attr, offsetof(struct extmem_page_stats, member) },

TEST(each_counter_is_read_from_its_own_member)
{
	static const struct {
		const char *column;
		int attr;
		size_t offset;
	} counters[] = { EXTMEM_COUNTERS(COUNTER) };
	__u64 *stats = (__u64 *)&new_heap().page->stats;

	EXPECT_EQ(offsetof(struct extmem_page_stats, reserved), ARRAY_SIZE(counters) * 8);
	for (size_t i = 0; i < sizeof(struct extmem_page_stats) / 8; i++)
		stats[i] = 1000 + 8 * i;
	ASSERT_EQ(1, dump(EXTMEM_CMD_HEAP_GET));
	for (size_t i = 0; i < ARRAY_SIZE(counters); i++) {
		EXPECT_EQ(8 * i, counters[i].offset);
		EXPECT_EQ(1000 + counters[i].offset, answer.rows[0].value[counters[i].attr]);
		EXPECT_EQ(1000 + counters[i].offset, proc_value("heaps", 0, counters[i].column));
	}
}

TEST(a_dump_of_many_full_heaps_has_each_once)
{
	const int heaps = 200;

	for (int i = 0; i < heaps; i++) {
		struct extmem_page *page = new_heap().page;

		while (page->nr_types < EXTMEM_PAGE_TYPES)
			add_type(page, "the longest name that will fit in", i, 1);
	}
	ASSERT_EQ(heaps, dump(EXTMEM_CMD_HEAP_GET));
	for (int i = 0; i < heaps; i++) {
		EXPECT_EQ(EXTMEM_PAGE_TYPES, answer.rows[i].nr_types);
		EXPECT_EQ((uint64_t)i, answer.rows[i].first_type_bytes);
	}
	EXPECT_EQ(heaps, proc_rows("heaps"));
	EXPECT_EQ(heaps * EXTMEM_PAGE_TYPES, proc_rows("types"));
	EXPECT_EQ(0, query(EXTMEM_CMD_HEAP_GET, NLM_F_DUMP, EXTMEM_A_PID, 1) ?: answer.nr_rows);
}

TEST(a_scribbled_page_is_harmless)
{
	struct heap heap = new_heap(), honest = new_heap();
	uint64_t seed = 1, *words = (uint64_t *)heap.page;

	add_type(honest.page, "frame", MiB, 1);
	for (int round = 0; round < 100; round++) {
		for (size_t i = 0; i < EXTMEM_PAGE_BYTES / sizeof(*words); i++)
			words[i] = round % 4 ? random_below(&seed, UINT64_MAX) :
					       UINT64_MAX >> round % 8;
		ASSERT_EQ(0, request(honest.fd, EXTMEM_CMD_SAMPLE, 0, EXTMEM_A_WAIT, 0));
		ASSERT_EQ(2, dump(EXTMEM_CMD_HEAP_GET));
		ASSERT_EQ(2, proc_rows("heaps"));
		ASSERT_GE(summary_value("bytes"), MiB);
		ASSERT_GE(honest.page->ceiling, 2 * MiB);
		ASSERT_LE(proc_value("domains", 0, "granted"), proc_value("domains", 0, "limit"));
	}
}

TEST(an_operator_s_request_reaches_the_page_and_the_socket)
{
	struct heap heap = new_heap(), observer = new_heap();
	struct pollfd readable = { .fd = heap.fd, .events = POLLIN };

	observer.page->flags = EXTMEM_HEAP_F_OBSERVE;
	ASSERT_EQ(0, query(EXTMEM_CMD_COLLECT, 0, EXTMEM_A_PID, getpid()));
	EXPECT_EQ(1, answer.rows[0].value[EXTMEM_A_HEAPS]);
	EXPECT_EQ(1, heap.page->asked[EXTMEM_ASK_OPERATOR]);
	EXPECT_EQ(1, heap.page->pending);
	EXPECT_EQ(0, observer.page->pending);

	ASSERT_EQ(1, poll(&readable, 1, 0));
	ASSERT_EQ(0, receive_answer(heap.fd));
	EXPECT_EQ(EXTMEM_CMD_PRESSURE_NTF, answer.rows[0].command);
	EXPECT_EQ(heap.id, answer.rows[0].value[EXTMEM_A_ID]);
	EXPECT_EQ(EXTMEM_ASK_OPERATOR, answer.rows[0].value[EXTMEM_A_ASK]);

	EXPECT_TRUE(eventually(strstr(read_file("/proc/extmem/heaps"), " stalled ")));
	heap.page->served = 1;
	EXPECT_TRUE(eventually(!strstr(read_file("/proc/extmem/heaps"), " stalled ")));
}

TEST_HARNESS_MAIN
