// SPDX-License-Identifier: GPL-2.0-only
/* A Node module, so that V8's call is timed in the same process. Loading it prints JSON. */
#include <err.h>
#include <node_api.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "cost.h"

#define COUNT	300000
#define TRIES	40

static napi_env node;
static struct extmem_heap *heap;
static struct extmem_type *type;
/* Volatile, so that every pair is a real call whose result is used. */
static void *volatile block;

static void v8(void)
{
	int64_t total;

	for (long i = 0; i < COUNT; i++) {
		napi_adjust_external_memory(node, FRAME_BYTES, &total);
		napi_adjust_external_memory(node, -FRAME_BYTES, &total);
	}
}

static void *pairs(void *unused)
{
	struct extmem_charge charge = { 0 };
	struct extmem_type *frame = type;

	for (long i = 0; i < COUNT; i++) {
		extmem_set(&charge, frame, FRAME_BYTES);
		barrier();
		extmem_release(&charge);
		barrier();
	}
	return NULL;
}

static void own_thread(void)
{
	pairs(NULL);
}

static void by_symbol(void)
{
	pairs_by_symbol(type, COUNT);
}

static void on_threads(int count)
{
	pthread_t threads[2];

	for (int i = 0; i < count; i++)
		pthread_create(&threads[i], NULL, pairs, NULL);
	while (count--)
		pthread_join(threads[count], NULL);
}

static void one_thread(void)
{
	on_threads(1);
}

static void two_threads(void)
{
	on_threads(2);
}

static void pending(void)
{
	for (long i = 0; i < COUNT; i++) {
		if (extmem_pending(heap))
			errx(1, "a request is pending");
		barrier();
	}
}

static void plain_malloc(void)
{
	for (long i = 0; i < COUNT; i++) {
		block = malloc(64);
		free(block);
	}
}

static void counted_malloc(void)
{
	for (long i = 0; i < COUNT; i++) {
		block = extmem_malloc(type, 64);
		extmem_free(block);
	}
}

static struct timing {
	const char *name;
	void (*loop)(void);
	double best_ns;
} timings[] = {
	{ "v8", v8 }, { "inline", own_thread }, { "symbol", by_symbol }, { "malloc", plain_malloc },
	{ "counted", counted_malloc }, { "pending", pending }, { "one", one_thread },
	{ "two", two_threads }, { NULL },
};

static void time_once(struct timing *timing)
{
	struct timespec from, to;
	double ns;

	clock_gettime(CLOCK_MONOTONIC, &from);
	timing->loop();
	clock_gettime(CLOCK_MONOTONIC, &to);
	ns = ((to.tv_sec - from.tv_sec) * 1e9 + (to.tv_nsec - from.tv_nsec)) / COUNT;
	if (!timing->best_ns || ns < timing->best_ns)
		timing->best_ns = ns;
}

static enum extmem_answer collect(void *ctx, const struct extmem_request *request)
{
	return EXTMEM_DONE;
}

NAPI_MODULE_INIT()
{
	const struct extmem_heap_opts opts = { .size = sizeof(opts), .collect = collect };

	node = env;
	if (extmem_heap_create(&opts, &heap) || extmem_type(heap, "frame", NULL, &type))
		errx(1, "%s", extmem_last_error());
	for (int i = 0; i < TRIES; i++)
		for (struct timing *timing = timings; timing->name; timing++)
			time_once(timing);
	for (struct timing *timing = timings; timing->name; timing++)
		printf("%c\"%s\": %.3f", timing == timings ? '{' : ',', timing->name,
		       timing->best_ns);
	puts("}");
	return exports;
}
