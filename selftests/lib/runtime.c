// SPDX-License-Identifier: GPL-2.0-only
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

#include "runtime.h"

struct runtime rt;
char messages[2048];

void runtime_finalize(struct runtime *runtime)
{
	while (runtime->nr_garbage)
		extmem_release(&runtime->garbage[--runtime->nr_garbage]);
}

static enum extmem_answer collect(void *ctx, const struct extmem_request *request)
{
	struct runtime *runtime = ctx;

	must(pthread_equal(pthread_self(), runtime->thread));
	runtime->request = *request;
	runtime->collections++;
	if (runtime->on_collect)
		return runtime->on_collect(runtime);
	runtime_finalize(runtime);
	return EXTMEM_DONE;
}

static void wake(void *ctx)
{
	((struct runtime *)ctx)->wakes++;
}

static void trim(void *ctx)
{
	((struct runtime *)ctx)->trims++;
}

void runtime_start(struct runtime *runtime)
{
	runtime->opts.size = sizeof(runtime->opts);
	runtime->opts.ctx = runtime;
	runtime->opts.collect = collect;
	runtime->opts.wake = runtime->opts.wake ?: wake;
	runtime->opts.trim = trim;
	runtime->thread = pthread_self();
	must(!extmem_heap_create(&runtime->opts, &runtime->heap));
	must(!extmem_type(runtime->heap, "frame", NULL, &runtime->type));
}

void runtime_end(struct runtime *runtime)
{
	runtime_finalize(runtime);
	extmem_heap_destroy(runtime->heap);
	memset(runtime, 0, sizeof(*runtime));
#ifdef __SANITIZE_ADDRESS__
	must(!__lsan_do_recoverable_leak_check());
#endif
}

int make_garbage(uint64_t bytes)
{
	must(rt.nr_garbage < MAX_WRAPPERS);
	return extmem_set(&rt.garbage[rt.nr_garbage++], rt.type, bytes);
}

struct extmem_stats stats_of(struct extmem_heap *heap)
{
	struct extmem_stats figures = { .size = sizeof(figures) };

	must(!extmem_stats(heap, &figures));
	return figures;
}

struct extmem_stats stats(void)
{
	return stats_of(rt.heap);
}

bool readable_within(int ms)
{
	struct pollfd fd = { .fd = extmem_heap_fd(rt.heap), .events = POLLIN };

	must(fd.fd >= 0);
	return poll(&fd, 1, ms) == 1;
}

bool loop_until_collections(int collections)
{
	while (rt.collections < collections && readable_within(20000))
		extmem_dispatch(rt.heap);
	return rt.collections == collections;
}

struct extmem_type *type_in(struct extmem_heap *heap, const char *name,
			    struct extmem_type_opts opts)
{
	struct extmem_type *type;

	opts.size = sizeof(opts);
	must(!extmem_type(heap, name, &opts, &type));
	return type;
}

void on_thread(void *(*run)(void *), void *arg)
{
	pthread_t thread;

	must(!pthread_create(&thread, NULL, run, arg) && !pthread_join(thread, NULL));
}

static void note(const char *message)
{
	size_t len = strlen(messages);

	snprintf(messages + len, sizeof(messages) - len, "%s\n", message);
}

void catch_messages(void)
{
	extmem_set_log(note);
}
