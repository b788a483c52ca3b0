// SPDX-License-Identifier: GPL-2.0-only
/*
 * A model of a collected runtime. An object is a block from malloc(), with
 * every page written, that a small wrapper owns. Dropping a wrapper frees
 * nothing: only a collection does, and it costs CPU time first.
 */
#include <err.h>
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "load.h"

#define PAGE	4096
/* A worker that has fallen behind its rate makes up no more than this. */
#define CATCH_UP_NS	(10 * MSEC)

/*
 * Wrappers are reused and never freed. Like a runtime's own objects they lie
 * between the blocks, and keep malloc() from shrinking its heap by itself.
 */
struct wrapper {
	struct wrapper *next;
	struct extmem_charge charge;
	char *block;
};

static void push(struct wrapper **list, struct wrapper *wrapper)
{
	wrapper->next = *list;
	*list = wrapper;
}

static struct wrapper *pop(struct wrapper **list)
{
	struct wrapper *wrapper = *list;

	if (wrapper)
		*list = wrapper->next;
	return wrapper;
}

static void drop_all(struct worker *w, struct wrapper **list)
{
	while (*list)
		push(&w->garbage, pop(list));
}

static void finalize(struct worker *w)
{
	while (w->garbage) {
		struct wrapper *wrapper = pop(&w->garbage);

		if (!w->group->populate)
			free(wrapper->block);
		else if (wrapper->block)
			munmap(wrapper->block, w->group->size);
		extmem_release(&wrapper->charge);
		push(&w->spare, wrapper);
	}
}

void worker_collect(struct worker *w)
{
	uint64_t start = clock_ns(CLOCK_THREAD_CPUTIME_ID);

	while (clock_ns(CLOCK_THREAD_CPUTIME_ID) - start < w->group->cost_ns) {
		if (w->progress->stop)
			return;
		/* Stay in user space for the most part, as marking does. */
		for (int i = 0; i < 20000; i++)
			atomic_signal_fence(memory_order_seq_cst);
	}
	finalize(w);
	w->grown = 0;
	w->progress->collections++;
	w->progress->collect_ns += clock_ns(CLOCK_THREAD_CPUTIME_ID) - start;
}

/* One turn of an event loop. Returns whether the run has spoken on stdin. */
static bool sleep_once(struct worker *w, int timeout)
{
	int wanted = w->policy->idle(w);
	struct pollfd fds[] = {
		{ .fd = STDIN_FILENO, .events = POLLIN },
		{ .fd = w->fd, .events = w->events },
	};

	if (timeout < 0 || (wanted >= 0 && wanted < timeout))
		timeout = wanted;
	if (poll(fds, ARRAY_SIZE(fds), timeout) < 0 && errno != EINTR)
		err(EXIT_TROUBLE, "poll");
	w->revents = fds[1].revents;
	return fds[0].revents;
}

static void keep_to_rate(struct worker *w)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	if (w->due_ns + CATCH_UP_NS < now)
		w->due_ns = now - CATCH_UP_NS;
	while (now < w->due_ns) {
		uint64_t left = w->due_ns - now;

		if (sleep_once(w, left < SEC ? left / MSEC + 1 : 1000))
			break;
		now = clock_ns(CLOCK_MONOTONIC);
	}
	w->due_ns += (double)w->group->size / w->group->rate * SEC;
}

static char *new_block(uint64_t size)
{
	char *block = malloc(size);

	if (!block)
		err(EXIT_TROUBLE, "cannot allocate an object");
	for (uint64_t at = 0; at < size; at += PAGE)
		explicit_bzero(block + at, 1);
	return block;
}

/* The kernel fills it in one call, with no return to user space between pages. */
static char *new_mapping(uint64_t size)
{
	char *block = mmap(NULL, size, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

	if (block == MAP_FAILED)
		err(EXIT_TROUBLE, "cannot map an object");
	return block;
}

/* The new object is still reachable at the safe point that follows it. */
static struct wrapper *make_object(struct worker *w)
{
	uint64_t size = w->group->size;
	struct wrapper *wrapper;

	if (w->group->rate)
		keep_to_rate(w);
	if (w->group->reserve && w->heap && extmem_reserve(w->heap, size) && !w->progress->stop)
		errx(EXIT_TROUBLE, "extmem_reserve() found no room for an object");

	wrapper = pop(&w->spare) ?: calloc(1, sizeof(*wrapper));
	if (!wrapper)
		err(EXIT_TROUBLE, "cannot allocate a wrapper");
	wrapper->block = NULL;
	if (w->progress->stop)
		return wrapper;
	wrapper->block = w->group->populate ? new_mapping(size) : new_block(size);
	if (w->type)
		extmem_set(&wrapper->charge, w->type, size * w->group->percent / 100);
	w->grown += size;
	w->progress->made += size;
	w->policy->poll(w);
	return wrapper;
}

static void build(struct worker *w, struct wrapper **list, uint64_t bytes)
{
	for (uint64_t built = 0; built < bytes && !w->progress->stop; built += w->group->size)
		push(list, make_object(w));
}

static void set_up(struct worker *w)
{
	struct wrapper *passing = NULL;

	build(w, &w->live, w->group->live);
	if (w->group->freed) {
		build(w, &passing, w->group->freed);
		drop_all(w, &passing);
		worker_collect(w);
		if (w->heap)
			extmem_collected(w->heap, EXTMEM_FULL);
	}
	build(w, &passing, w->group->garbage);
	drop_all(w, &passing);
}

static void churn(struct worker *w)
{
	struct wrapper *oldest = NULL, **end = &oldest;
	uint64_t held = 0;

	while (!w->progress->stop) {
		push(end, make_object(w));
		end = &(*end)->next;
		if (held < w->group->lifetime) {
			held++;
			continue;
		}
		push(&w->garbage, pop(&oldest));
		if (!oldest)
			end = &oldest;
	}
	drop_all(w, &oldest);
}

void worker_run(const struct options *options, const struct group *group,
		const struct policy *policy, struct progress *progress)
{
	struct worker w = {
		.options = options, .group = group, .policy = policy, .progress = progress,
		.fd = -1,
	};
	char line[8];

	/* glibc serves a size from its heap once it has unmapped a block of it. */
	if (group->size < 32 * MIB && !group->populate)
		free(new_block(group->size));
	if (policy->start)
		policy->start(&w);

	progress->phase = PHASE_WAITING;
	if (read(STDIN_FILENO, line, sizeof(line)) < 0)
		err(EXIT_TROUBLE, "cannot hear from the run");
	set_up(&w);
	progress->phase = PHASE_SET_UP;

	if (group->idle) {
		while (!sleep_once(&w, -1))
			progress->wakeups++;
	} else {
		churn(&w);
	}

	drop_all(&w, &w.live);
	finalize(&w);
	extmem_heap_destroy(w.heap);
	while (w.spare)
		free(pop(&w.spare));
}
