// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/* A heap's two pages: making them, reading them, and freeing them after the last charge. */
#include <assert.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "heap.h"

/* Added to a type's count of objects, once nothing but its charges refers to the heap. */
#define RETIRED	(1LL << 62)

static_assert(sizeof(struct extmem_state) <= EXTMEM_PAGE_BYTES, "it must fit its page");
static_assert(offsetof(struct extmem_state, gate) + sizeof(struct extmem_gate) ==
	      sizeof(struct extmem_state), "the gate comes last");
static_assert(offsetof(struct extmem_page, trigger) == offsetof(struct extmem_page_head, trigger) &&
	      offsetof(struct extmem_page, pending) == offsetof(struct extmem_page_head, pending),
	      "extmem/fast.h follows the page");
static_assert(EXTMEM_MAX_TYPES == EXTMEM_PAGE_TYPES && EXTMEM_MAX_NAME < EXTMEM_NAME_LEN,
	      "extmem.h follows the page");

/* A gate that nobody holds, followed by an address that is never read. */
static char closed_gate[2 * EXTMEM_PAGE_BYTES] __attribute__((aligned(EXTMEM_PAGE_BYTES)));

static bool may_size_file(size_t size)
{
	struct rlimit limit;

	/* Past this limit ftruncate() sends a signal that kills. */
	return !getrlimit(RLIMIT_FSIZE, &limit) && limit.rlim_cur >= size;
}

/* A named memfd lets extmemctl find the page with no module. Sealed, it cannot shrink under us. */
static bool map_memfd(struct extmem_heap *heap, void *at, size_t size)
{
	int fd;

	if (extmem_settings.mode == EXTMEM_MODE_OFF || !may_size_file(size))
		return false;
	fd = extmem_fd_adopt(&heap->memfd,
			     memfd_create(EXTMEM_MEMFD_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING));
	if (fd >= 0 && !ftruncate(fd, size) &&
	    !fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) &&
	    mmap(at, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd, 0) == at)
		return true;
	extmem_fd_close(&heap->memfd);
	return false;
}

static struct extmem_state *map_pages(struct extmem_heap *heap)
{
	const int prot = PROT_READ | PROT_WRITE;
	size_t size = sysconf(_SC_PAGESIZE);
	char *base = mmap(NULL, 2 * size, prot, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char *page = base + size;

	if (base == MAP_FAILED)
		return NULL;
	if ((map_memfd(heap, page, size) ||
	     mmap(page, size, prot, MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == page) &&
	    !madvise(base, size, MADV_WIPEONFORK) && !madvise(page, size, MADV_DONTFORK))
		return extmem_page_state(page);
	extmem_fd_close(&heap->memfd);
	munmap(base, 2 * size);
	return NULL;
}

void extmem_state_add_type(struct extmem_state *state, struct extmem_type *type)
{
	struct extmem_page *page = extmem_state_page(state);
	struct extmem_page_type *slot = &page->types[type->index];
	bool uncounted = type->opts.flags & EXTMEM_TYPE_UNCOUNTED;
	void *fast_slot = uncounted ? (void *)&closed_gate[EXTMEM_PAGE_BYTES] : slot;

	memcpy(slot->name, type->name, sizeof(slot->name));
	slot->flags = uncounted ? EXTMEM_TYPE_F_UNCOUNTED : 0;
	/* Pairs with every reader of the page, which takes nr_types first. */
	__atomic_store_n(&page->nr_types, type->index + 1, __ATOMIC_RELEASE);
	/* Pairs with extmem_set(). */
	__atomic_store_n(&type->fast_slot, fast_slot, __ATOMIC_RELEASE);
}

/*
 * For a new heap, or under the process's lock in a child. The parent's state
 * stays mapped there, zeroed, for inherited charges to find.
 */
int extmem_state_create(struct extmem_heap *heap)
{
	struct extmem_state *state = map_pages(heap);
	struct extmem_page *page;

	if (!state)
		return extmem_fail(ENOMEM, "cannot map the heap's page: %s", strerror(errno));
	page = extmem_state_page(state);
	page->magic = EXTMEM_PAGE_MAGIC;
	page->version = EXTMEM_PAGE_VERSION;
	page->flags = extmem_only_counting() ? EXTMEM_HEAP_F_OBSERVE : 0;
	page->trigger = EXTMEM_TRIGGER_NOW;
	memcpy(page->name, heap->name, sizeof(page->name));

	state->heap = heap;
	pthread_mutex_init(&state->lock, NULL);
	pthread_cond_init(&state->wake_done, NULL);
	pthread_cond_init(&state->check_done, NULL);
	state->pace.has_young = heap->opts.flags & EXTMEM_HEAP_YOUNG;
	state->pace.fixed = heap->opts.headroom;
	state->collected_at = extmem_clock_ns(CLOCK_MONOTONIC);
	state->random = extmem_settings.seed;
	state->alarm = NEVER;
	state->due = NEVER;
	state->check_at = NEVER;
	for (int level = 0; level < BACKOFF_LEVELS; level++)
		TAILQ_INIT(&state->candidates[level]);
	state->gate.holder = LOAD(heap->holder);
	state->gate.live = 1;

	for (unsigned int i = 0; i < heap->nr_types; i++)
		extmem_state_add_type(state, &heap->types[i]);
	/* Pairs with extmem_pending() and extmem_heap_last_state(). */
	__atomic_store_n(&heap->page, page, __ATOMIC_RELEASE);
	return 0;
}

uint64_t extmem_figure(const __s64 *own, const __s64 *remote)
{
	int64_t sum = (uint64_t)LOAD(*own) + (uint64_t)LOAD(*remote);

	return MAX(sum, 0);
}

uint64_t extmem_state_bytes(struct extmem_state *state, bool uncounted)
{
	struct extmem_page *page = extmem_state_page(state);
	unsigned int nr_types = __atomic_load_n(&page->nr_types, __ATOMIC_ACQUIRE);
	uint64_t bytes = 0;

	for (struct extmem_page_type *slot = page->types; nr_types--; slot++)
		if (!!slot->flags == uncounted)
			bytes += extmem_figure(&slot->bytes, &slot->remote_bytes);
	return bytes;
}

static void put_type(struct extmem_state *state)
{
	size_t size = sysconf(_SC_PAGESIZE);

	if (__atomic_sub_fetch(&state->types_in_use, 1, __ATOMIC_ACQ_REL))
		return;
	pthread_cond_destroy(&state->check_done);
	pthread_cond_destroy(&state->wake_done);
	pthread_mutex_destroy(&state->lock);
	free(state->heap);
	munmap((char *)extmem_state_page(state) - size, 2 * size);
}

/* The count of objects is also the count of references, so that a charge pays for only one. */
void extmem_state_put_object(struct extmem_state *state, struct extmem_page_type *slot)
{
	if (__atomic_sub_fetch(&slot->remote_objects, 1, __ATOMIC_ACQ_REL) == RETIRED)
		put_type(state);
}

/* The heap has ended, and has no holder and no reference. It is freed with its last charge. */
void extmem_state_retire(struct extmem_state *state)
{
	struct extmem_page *page = extmem_state_page(state);
	unsigned int nr_types = page->nr_types;

	STORE(state->types_in_use, nr_types + 1);
	for (struct extmem_page_type *slot = page->types; nr_types--; slot++)
		if (__atomic_add_fetch(&slot->remote_objects, RETIRED + slot->objects,
				       __ATOMIC_ACQ_REL) == RETIRED)
			put_type(state);
	put_type(state);
}
