// SPDX-License-Identifier: GPL-2.0-only
/*
 * A program that is compiled on the headers of 0.1.0 and linked with its library.
 * LD_LIBRARY_PATH decides which library it runs with.
 */
#include <poll.h>
#include <pthread.h>
#include <sys/mman.h>

#include <extmem.h>
#include <kselftest_harness.h>

#include "../helpers.h"

#define MAX_GARBAGE	2048

static struct extmem_heap *heap;
static struct extmem_type *type;
static struct extmem_charge garbage[MAX_GARBAGE];
static struct extmem_request last_request;
static int nr_garbage, nr_collections;

/* A page that nobody may touch follows it, so a library that knows a longer struct faults. */
static void *fenced(size_t size)
{
	size_t page = getpagesize();
	char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
			   0);

	must(pages != MAP_FAILED && !mprotect(pages + page, page, PROT_NONE));
	return memcpy(pages + page - size, &size, sizeof(size));
}

#define NEW(name)	((struct name *)fenced(sizeof(struct name)))

static enum extmem_answer collect(void *ctx, const struct extmem_request *request)
{
	last_request = *request;
	nr_collections++;
	while (nr_garbage)
		extmem_release(&garbage[--nr_garbage]);
	return EXTMEM_DONE;
}

static void start(uint64_t headroom)
{
	struct extmem_heap_opts *opts = NEW(extmem_heap_opts);

	opts->name = "released";
	opts->collect = collect;
	opts->headroom = headroom;
	must(!extmem_heap_create(opts, &heap));
	must(!extmem_type(heap, "frame", NULL, &type));
}

static const struct extmem_stats *stats(void)
{
	struct extmem_stats *figures = NEW(extmem_stats);

	must(!extmem_stats(heap, figures));
	return figures;
}

TEST(the_structs_have_their_released_sizes)
{
	EXPECT_EQ(sizeof(struct extmem_heap_opts), 88);
	EXPECT_EQ(sizeof(struct extmem_stats), 392);
}

TEST(inline_charges_and_the_library_agree)
{
	struct extmem_type_stats *of_type = NEW(extmem_type_stats);
	struct extmem_charge a = {}, b = {};
	void *block;

	start(0);
	ASSERT_EQ(extmem_set(&a, type, 1000), EXTMEM_OK);
	ASSERT_EQ(extmem_api()->set(&b, type, 200), EXTMEM_OK);
	block = extmem_malloc(type, 30);
	EXPECT_EQ(extmem_get(&a), 1000);
	EXPECT_EQ(stats()->bytes, 1230);
	ASSERT_EQ(extmem_type_stats(heap, 0, of_type), 0);
	EXPECT_STREQ(of_type->name, "frame");
	EXPECT_EQ(of_type->objects, 3);

	extmem_api()->release(&a);
	extmem_release(&b);
	extmem_free(extmem_realloc(type, block, 60));
	EXPECT_EQ(stats()->bytes, 0);
	EXPECT_EQ(stats()->objects, 0);
}

/* If the gate moved, every charge would still be right, but through the slow path. */
TEST(the_fast_path_is_still_taken)
{
	struct extmem_charge first = {};

	start(0);
	/* Until the heap hovers below its peak, the slow path is the right one. */
	for (int i = 0; i < 10; i++) {
		ASSERT_EQ(extmem_set(&first, type, 100), EXTMEM_OK);
		extmem_release(&first);
	}
	ASSERT_TRUE(extmem_slot_try_add(extmem_type_slot(type), 100));
	EXPECT_EQ(stats()->bytes, 100);
	ASSERT_TRUE(extmem_slot_try_take(extmem_type_slot(type), 100));
	EXPECT_EQ(stats()->bytes, 0);
}

TEST(growth_brings_collections)
{
	start(8 * MiB);
	EXPECT_FALSE(extmem_pending(heap));
	for (int i = 0; i < 1000; i++) {
		ASSERT_GE(extmem_set(&garbage[nr_garbage++], type, MiB), 0);
		if (extmem_pending(heap))
			ASSERT_GE(extmem_poll(heap), 0);
		ASSERT_LE(nr_garbage, 10);
	}
	EXPECT_EQ(last_request.kind, EXTMEM_FULL);
	EXPECT_EQ(last_request.reason, EXTMEM_REASON_GROWTH);
	EXPECT_EQ(stats()->collections, nr_collections);
	EXPECT_EQ(stats()->freed_bytes, (1000 - nr_garbage) * MiB);
}

static void *release_one(void *charge)
{
	extmem_release(charge);
	return NULL;
}

TEST(another_thread_and_a_child_release)
{
	struct extmem_charge a = {}, b = {};
	pthread_t thread;
	pid_t child;

	start(0);
	extmem_set(&a, type, 10);
	extmem_set(&b, type, 5);
	must(!pthread_create(&thread, NULL, release_one, &a) && !pthread_join(thread, NULL));
	child = spawn();
	if (!child) {
		extmem_release(&b);
		must(!extmem_pending(heap) && extmem_set(&b, type, 7) == EXTMEM_OK);
		_exit(stats()->bytes);
	}
	EXPECT_EQ(reap(child), 7);
	EXPECT_EQ(stats()->bytes, 5);
}

static uint64_t estimate(void *object)
{
	return 4321;
}

static int trace_roots(void *object, struct extmem_walk *walk)
{
	const struct extmem_edge edge = { object, "cache", strlen("cache") };

	return extmem_walk_edge(walk, &edge);
}

static int trace_charge(void *ctx, struct extmem_walk *walk, void *object)
{
	extmem_walk_charge(walk, object);
	return 0;
}

TEST(every_other_sized_struct_is_taken)
{
	struct extmem_type_opts *opts = NEW(extmem_type_opts);
	struct extmem_tracer *tracer = NEW(extmem_tracer);
	struct extmem_room *room = NEW(extmem_room);
	struct extmem_charge charge = {};
	struct extmem_holder *holders;
	struct extmem_watch *watch;

	start(0);
	opts->estimate = estimate;
	ASSERT_EQ(extmem_type(heap, "estimated", opts, &type), 0);
	ASSERT_EQ(extmem_own(&charge, type, &charge), EXTMEM_OK);

	*tracer = (struct extmem_tracer){ tracer->size, &charge, trace_roots, trace_charge };
	ASSERT_EQ(extmem_holders(tracer, 10, &holders), 1);
	EXPECT_STREQ(holders->path, "cache");
	EXPECT_EQ(holders->bytes, 4321);

	ASSERT_EQ(extmem_room(room), 0);
	EXPECT_GT(room->limit, room->room);
	ASSERT_EQ(extmem_watch_create(heap, NEW(extmem_watch_opts), &watch), 0);
	EXPECT_GE(extmem_watch_sample(watch), 0);
	extmem_watch_destroy(watch);
}

TEST(walking_the_figures_stays_inside_the_released_struct)
{
	const struct extmem_stats *figures;
	uint64_t value, bytes = 0;
	const char *name;

	start(0);
	extmem_adjust(type, 77);
	figures = stats();
	for (unsigned int i = 0; (name = extmem_stats_field(figures, i, &value)); i++)
		bytes = strcmp(name, "bytes") ? bytes : value;
	EXPECT_EQ(bytes, 77);
}

static bool was_asked_by_the_operator(void)
{
	struct pollfd readable = { extmem_heap_fd(heap), POLLIN };

	if (poll(&readable, 1, 0) == 1)
		extmem_dispatch(heap);
	return last_request.reason == EXTMEM_REASON_OPERATOR;
}

static pid_t ask_to_collect(pid_t pid)
{
	pid_t tool = spawn();
	char *text;

	if (tool)
		return tool;
	must(asprintf(&text, "%d", pid) > 0);
	execlp("extmemctl", "extmemctl", "collect", text, NULL);
	_exit(127);
}

/* Without the module, there is only the mode to check. */
TEST(the_module_knows_the_heap_and_reaches_it)
{
	bool module = !access("/proc/extmem", F_OK);
	pid_t tool;

	start(0);
	ASSERT_EQ(stats()->mode, module ? EXTMEM_MODE_MODULE : EXTMEM_MODE_ALONE);
	if (!module)
		return;
	extmem_set(&garbage[nr_garbage++], type, 1234567);
	EXPECT_TRUE(eventually(strstr(read_file("/proc/extmem/heaps"), " 1234567 ")));
	tool = ask_to_collect(getpid());
	EXPECT_TRUE(eventually(was_asked_by_the_operator()));
	EXPECT_EQ(reap(tool), 0);
	EXPECT_EQ(stats()->bytes, 0);
}

TEST_HARNESS_MAIN
