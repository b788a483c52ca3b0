/* SPDX-License-Identifier: GPL-2.0-only */
/* A model of a runtime: wrappers that only a collection finalizes. */
#ifndef RUNTIME_H
#define RUNTIME_H

#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>

#include <extmem.h>

#include "../helpers.h"

#define MAX_WRAPPERS	16384

struct runtime {
	struct extmem_heap_opts opts;	/* the test may set these before runtime_start() */
	struct extmem_heap *heap;
	struct extmem_type *type;
	pthread_t thread;

	struct extmem_charge garbage[MAX_WRAPPERS];
	int nr_garbage;
	/* Replaces finalizing the garbage. */
	enum extmem_answer (*on_collect)(struct runtime *rt);
	struct extmem_request request;	/* the last */
	int collections, trims;
	atomic_int wakes;
};

extern struct runtime rt;

void runtime_start(struct runtime *runtime);
void runtime_finalize(struct runtime *runtime);
/* Destroys the heap, and under ASan fails on any leak. */
void runtime_end(struct runtime *runtime);

/* These work on rt. */
int make_garbage(uint64_t bytes);
struct extmem_stats stats(void);
bool readable_within(int ms);
/* An event loop, until the count of collections is reached. */
bool loop_until_collections(int collections);

struct extmem_stats stats_of(struct extmem_heap *heap);
struct extmem_type *type_in(struct extmem_heap *heap, const char *name,
			    struct extmem_type_opts opts);
void on_thread(void *(*run)(void *), void *arg);

/* The library's messages since catch_messages(), a line each. */
extern char messages[2048];
void catch_messages(void);

#endif /* RUNTIME_H */
