// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/* What belongs to the whole process: the list of heaps, fork, and exit. */
#include "heap.h"
#include "process.h"
#include "record.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, extmem_heap) heaps;
static struct extmem_sums ended;

void extmem_process_lock(void)
{
	pthread_mutex_lock(&lock);
}

void extmem_process_unlock(void)
{
	pthread_mutex_unlock(&lock);
}

static void before_fork(void)
{
	extmem_records_lock();
	extmem_process_lock();
}

static void after_fork(void)
{
	extmem_process_unlock();
	extmem_records_unlock();
}

/* A socket left open here would keep the parent's heap registered after it had ended. */
static void after_fork_in_child(void)
{
	struct extmem_heap *heap;
	int saved_errno = errno;

	LIST_FOREACH(heap, &heaps, link) {
		extmem_heap_close_fds(heap);
		if (heap->holder != __builtin_thread_pointer())
			heap->zones = 0;
		heap->zone_start = 0;
	}
	ended = (struct extmem_sums){ 0 };
	extmem_records_forked();
	after_fork();
	errno = saved_errno;
}

/* Early, so that a host's own handlers, which may take locks and then charge, run outside ours. */
__attribute__((constructor)) static void handle_forks(void)
{
	pthread_atfork(before_fork, after_fork, after_fork_in_child);
}

static void add_up(struct extmem_sums *sums, struct extmem_heap *heap)
{
	struct extmem_state *state = extmem_heap_last_state(heap);
	struct extmem_page_stats *stats = &extmem_state_page(state)->stats;

	if (!extmem_state_live(state))
		return;
	sums->heaps++;
	sums->requests += LOAD(stats->requests);
	sums->collections += LOAD(stats->collections);
	sums->valve_firings += LOAD(stats->valve_firings);
	sums->valve_in_cycle += LOAD(stats->valve_in_cycle);
	sums->violations += LOAD(stats->violations);
	sums->verified_polls += LOAD(state->verified_polls);
	sums->max_poll_wait_bytes =
		MAX(sums->max_poll_wait_bytes, LOAD(stats->max_poll_wait_bytes));
}

void extmem_process_add(struct extmem_heap *heap)
{
	extmem_process_lock();
	LIST_INSERT_HEAD(&heaps, heap, link);
	extmem_process_unlock();
}

void extmem_process_remove(struct extmem_heap *heap)
{
	extmem_process_lock();
	add_up(&ended, heap);
	LIST_REMOVE(heap, link);
	extmem_process_unlock();
}

/* Uncounted bytes are left out. */
uint64_t extmem_process_bytes(void)
{
	struct extmem_heap *heap;
	uint64_t bytes = 0;

	extmem_process_lock();
	LIST_FOREACH(heap, &heaps, link) {
		struct extmem_state *state = extmem_heap_last_state(heap);

		if (extmem_state_live(state))
			bytes = MIN(bytes + extmem_state_bytes(state, false), MAX_TOTAL);
	}
	extmem_process_unlock();
	return bytes;
}

__attribute__((destructor)) static void at_exit(void)
{
	struct extmem_heap *heap;
	struct extmem_sums sums;
	struct timespec deadline = { .tv_sec = time(NULL) + 2 };

	/* A signal handler may have called exit() while this thread held the lock. */
	if (pthread_mutex_timedlock(&lock, &deadline))
		return;
	sums = ended;
	LIST_FOREACH(heap, &heaps, link)
		add_up(&sums, heap);
	extmem_process_unlock();
	extmem_ledger_write(&sums);
}
