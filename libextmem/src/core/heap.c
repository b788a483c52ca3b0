// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/* A heap's options, its holder, and how long it lasts. */
#include <string.h>

#include "../base/error.h"
#include "decode.h"
#include "state.h"

#define DEFAULT_MAX_CANDIDATES	4096

struct extmem_heap_list extmem_heaps, extmem_ended_heaps;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void extmem_process_lock(void)
{
	pthread_mutex_lock(&lock);
}

/* Fails after two seconds. */
bool extmem_process_trylock(void)
{
	struct timespec deadline = { .tv_sec = time(NULL) + 2 };

	return !pthread_mutex_timedlock(&lock, &deadline);
}

void extmem_process_unlock(void)
{
	pthread_mutex_unlock(&lock);
}

uint64_t extmem_process_bytes(void)
{
	struct extmem_heap *heap;
	uint64_t bytes = 0;

	extmem_process_lock();
	LIST_FOREACH(heap, &extmem_heaps, link)
		if (extmem_state_live(extmem_heap_last_state(heap)))
			bytes = MIN(bytes + extmem_page_total(heap->page), MAX_TOTAL);
	extmem_process_unlock();
	return bytes;
}

int extmem_check_name(const char *what, const char *name)
{
	if (!name || !*name)
		return extmem_fail(EINVAL, "a %s's name cannot be empty", what);
	if (strnlen(name, EXTMEM_MAX_NAME + 1) > EXTMEM_MAX_NAME)
		return extmem_fail(ENAMETOOLONG, "a %s's name can be at most %d bytes long", what,
				   EXTMEM_MAX_NAME);
	return 0;
}

/* @heap is zeroed. It has no state until extmem_state_init(). */
int extmem_heap_init(struct extmem_heap *heap, const struct extmem_heap_opts *given,
		     const struct extmem_host_ops *host)
{
	struct extmem_heap_opts *opts = &heap->opts;
	int err = extmem_copy_in(opts, sizeof(*opts), given);

	if (err)
		return err;
	if (!opts->collect)
		return extmem_fail(EINVAL, "a heap needs a collect callback");
	if (opts->flags & ~EXTMEM_HEAP_YOUNG)
		return extmem_fail(EINVAL, "the heap's flags %#x are unknown", opts->flags);
	if (opts->headroom > EXTMEM_MAX_BYTES)
		return extmem_fail(EINVAL, "the heap's headroom is over 64 TiB");
	err = extmem_check_name("heap", opts->name ?: "heap");
	if (err)
		return err;
	strcpy(heap->name, opts->name ?: "heap");
	opts->max_candidates = opts->max_candidates ?: DEFAULT_MAX_CANDIDATES;
	heap->host = host;
	heap->refs = 1;
	heap->holder = __builtin_thread_pointer();
	return 0;
}

/* Returns NULL if the heap has ended, or if a child has no memory to make its own state. */
struct extmem_state *extmem_heap_state(struct extmem_heap *heap)
{
	struct extmem_state *state = extmem_heap_last_state(heap);

	if (LOAD(heap->ended))
		return NULL;
	if (extmem_state_live(state))
		return state;
	heap->host->revive(heap);
	state = extmem_heap_last_state(heap);
	return extmem_state_live(state) ? state : NULL;
}

static bool has_charges(struct extmem_heap *heap)
{
	struct extmem_figures types[EXTMEM_PAGE_TYPES];

	if (!extmem_state_live(extmem_heap_last_state(heap)))
		return false;
	for (unsigned int i = extmem_page_figures(heap->page, types); i--;)
		if (types[i].objects)
			return true;
	return false;
}

/* Takes a lingering heap off the list, if one has no charge left. */
static struct extmem_heap *take_unused(void)
{
	struct extmem_heap *heap;

	extmem_process_lock();
	LIST_FOREACH(heap, &extmem_ended_heaps, link) {
		if (heap->lingering && !has_charges(heap)) {
			LIST_REMOVE(heap, link);
			break;
		}
	}
	extmem_process_unlock();
	return heap;
}

void extmem_heap_ref(struct extmem_heap *heap)
{
	ATOMIC_ADD(heap->refs, 1);
}

/* A charge points into the heap's page and holds no reference, so the heap may have to linger. */
void extmem_heap_unref(struct extmem_heap *heap)
{
	if (__atomic_sub_fetch(&heap->refs, 1, __ATOMIC_ACQ_REL))
		return;
	extmem_process_lock();
	heap->lingering = true;
	extmem_process_unlock();
	while ((heap = take_unused()))
		heap->host->free(heap);
}

/*
 * The last thing that a release does, if it is not the holder's. One that just misses
 * the heap's end leaves the heap lingering until the next one ends.
 */
void extmem_heap_drop_object(struct extmem_heap *heap, struct extmem_page_type *slot)
{
	bool unused;

	if (!LOAD(heap->ended)) {
		__atomic_sub_fetch(&slot->remote_objects, 1, __ATOMIC_RELEASE);
		return;
	}
	extmem_process_lock();
	__atomic_sub_fetch(&slot->remote_objects, 1, __ATOMIC_RELEASE);
	unused = heap->lingering && !has_charges(heap);
	if (unused)
		LIST_REMOVE(heap, link);
	extmem_process_unlock();
	if (unused)
		heap->host->free(heap);
}

static void set_holder(struct extmem_heap *heap, void *holder)
{
	struct extmem_state *state;

	if (LOAD(heap->holder) == holder || LOAD(heap->ended))
		return;
	/* In a child, another thread could be copying the holder into a new state. */
	extmem_process_lock();
	STORE(heap->holder, holder);
	state = extmem_heap_last_state(heap);
	if (extmem_state_live(state))
		STORE(state->gate.holder, holder);
	extmem_process_unlock();
}

void extmem_heap_enter(struct extmem_heap *heap)
{
	set_holder(heap, __builtin_thread_pointer());
}

void extmem_heap_leave(struct extmem_heap *heap)
{
	set_holder(heap, NULL);
}
