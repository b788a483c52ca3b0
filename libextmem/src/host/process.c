// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
#include "../limits/room.h"
#include "../meter/meter.h"
#include "../ownership/ownership.h"
#include "ledger.h"
#include "process.h"
#include "service.h"
#include "sources.h"

static pthread_mutex_t revival = PTHREAD_MUTEX_INITIALIZER;
static struct extmem_ledger ended;
static unsigned int generation;

void extmem_revival_lock(void)
{
	pthread_mutex_lock(&revival);
}

void extmem_revival_unlock(void)
{
	pthread_mutex_unlock(&revival);
}

unsigned int extmem_process_generation(void)
{
	return generation;
}

/* Every lock that a child inherits, from the outermost in. A heap's own two are made anew. */
static void before_fork(void)
{
	extmem_service_lock();
	extmem_meter_lock();
	extmem_frees_lock();
	extmem_records_lock();
	extmem_revival_lock();
	extmem_room_lock();
	extmem_process_lock();
}

static void after_fork(void)
{
	extmem_process_unlock();
	extmem_room_unlock();
	extmem_revival_unlock();
	extmem_records_unlock();
	extmem_frees_unlock();
	extmem_meter_unlock();
	extmem_service_unlock();
}

/* A socket left open here would keep the parent's heap registered after it had ended. */
static void heap_forked(struct extmem_heap *heap)
{
	extmem_sources_close(extmem_hosted(heap));
	extmem_pages_forked(&extmem_hosted(heap)->pages, extmem_heap_last_state(heap));
	if (heap->holder != __builtin_thread_pointer())
		heap->zones = 0;
	heap->zone_start = 0;
}

static void after_fork_in_child(void)
{
	struct extmem_heap *heap;
	int saved_errno = errno;

	LIST_FOREACH(heap, &extmem_heaps, link)
		heap_forked(heap);
	LIST_FOREACH(heap, &extmem_ended_heaps, link)
		heap_forked(heap);
	ended = (struct extmem_ledger){ 0 };
	generation++;
	extmem_share_forked();
	extmem_frees_forked();
	extmem_meter_forked();
	extmem_service_forked();
	after_fork();
	errno = saved_errno;
}

/* Early, so that a host's own handlers, which may take locks and then charge, run outside ours. */
__attribute__((constructor)) static void handle_forks(void)
{
	pthread_atfork(before_fork, after_fork, after_fork_in_child);
}

void extmem_process_add(struct extmem_heap *heap)
{
	extmem_process_lock();
	LIST_INSERT_HEAD(&extmem_heaps, heap, link);
	extmem_process_unlock();
}

void extmem_process_remove(struct extmem_heap *heap)
{
	extmem_process_lock();
	extmem_ledger_add(&ended, heap);
	LIST_REMOVE(heap, link);
	LIST_INSERT_HEAD(&extmem_ended_heaps, heap, link);
	extmem_process_unlock();
}

__attribute__((destructor)) static void at_exit(void)
{
	struct extmem_ledger sums;
	struct extmem_heap *heap;

	/* A signal handler may have called exit() while this thread held the lock. */
	if (!extmem_process_trylock())
		return;
	sums = ended;
	LIST_FOREACH(heap, &extmem_heaps, link)
		extmem_ledger_add(&sums, heap);
	extmem_process_unlock();
	extmem_ledger_write(&sums);
}
