// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/* Setting up a heap's two pages, and the lock over them. */
#include <assert.h>
#include <string.h>

#include "../base/settings.h"
#include "state.h"

static_assert(offsetof(struct extmem_state, gate) + sizeof(struct extmem_gate) ==
	      sizeof(struct extmem_state), "the gate comes last");
static_assert(offsetof(struct extmem_page, trigger) == offsetof(struct extmem_page_head, trigger) &&
	      offsetof(struct extmem_page, pending) == offsetof(struct extmem_page_head, pending),
	      "extmem/fast.h follows the page");
static_assert(EXTMEM_MAX_TYPES == EXTMEM_PAGE_TYPES && EXTMEM_MAX_NAME < EXTMEM_NAME_LEN,
	      "extmem.h follows the page");

__thread unsigned int extmem_allocating;

/* A gate that nobody holds, followed by an address that is never read. */
static char closed_gate[2 * EXTMEM_PAGE_BYTES] __attribute__((aligned(EXTMEM_PAGE_BYTES)));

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

/* @state and the page after it are freshly mapped. Called under the process's lock. */
void extmem_state_init(struct extmem_state *state, struct extmem_heap *heap)
{
	struct extmem_page *page = extmem_state_page(state);

	page->magic = EXTMEM_PAGE_MAGIC;
	page->version = EXTMEM_PAGE_VERSION;
	page->flags = extmem_only_counting() ? EXTMEM_HEAP_F_OBSERVE : 0;
	page->trigger = EXTMEM_TRIGGER_NOW;
	memcpy(page->name, heap->name, sizeof(page->name));

	state->heap = heap;
	state->dice = extmem_settings.seed;
	pthread_mutex_init(&state->lock, NULL);
	pthread_cond_init(&state->signal.wake_done, NULL);
	state->signal.due = NEVER;
	state->signal.check_at = NEVER;
	state->pace.has_young = heap->opts.flags & EXTMEM_HEAP_YOUNG;
	state->pace.fixed = heap->opts.headroom;
	state->cycle.collected_at = extmem_now();
	state->ceiling = EXTMEM_NO_CEILING;
	state->gate.holder = LOAD(heap->holder);
	state->gate.live = 1;

	for (unsigned int i = 0; i < heap->nr_types; i++)
		extmem_state_add_type(state, &heap->types[i]);
	/* Pairs with extmem_pending() and extmem_heap_last_state(). */
	__atomic_store_n(&heap->page, page, __ATOMIC_RELEASE);
}

/* The heap has ended. No callback is in flight when this returns. */
void extmem_state_stop(struct extmem_state *state)
{
	extmem_lock(state);
	STORE(state->gate.holder, NULL);
	extmem_lanes_close(&state->lanes);
	state->signal.wake_owed = false;
	while (state->signal.wakes)
		pthread_cond_wait(&state->signal.wake_done, &state->lock);
	extmem_unlock(state);
}

/* One of the page's flags. Under the lock. */
void extmem_state_flag(struct extmem_state *state, uint32_t flag, bool set)
{
	struct extmem_page *page = extmem_state_page(state);

	STORE(page->flags, (LOAD(page->flags) & ~flag) | (set ? flag : 0));
}

/* Outside the lock, since it may take the runtime's, whose owner may be charging. */
static void call_wake(struct extmem_state *state)
{
	struct extmem_saved saved = extmem_save();
	struct extmem_heap *heap = state->heap;

	extmem_allocating++;
	heap->opts.wake(heap->opts.ctx);
	extmem_allocating--;
	if (extmem_state_live(state)) {
		pthread_mutex_lock(&state->lock);
		if (!--state->signal.wakes)
			pthread_cond_broadcast(&state->signal.wake_done);
		pthread_mutex_unlock(&state->lock);
	}
	extmem_restore(saved);
}

static NOINLINE void unlock_and_wake(struct extmem_state *state)
{
	struct extmem_signal *signal = &state->signal;
	bool wake = state->heap->opts.wake;

	signal->wake_owed = false;
	signal->wakes += wake;
	pthread_mutex_unlock(&state->lock);
	if (wake)
		call_wake(state);
}

void extmem_unlock(struct extmem_state *state)
{
	if (state->signal.wake_owed && !state->signal.mutes)
		unlock_and_wake(state);
	else
		pthread_mutex_unlock(&state->lock);
}

/* Holds back wakes and alarms, for a caller that has other locks or may serve the request. */
void extmem_mute(struct extmem_state *state)
{
	extmem_lock(state);
	state->signal.mutes++;
	extmem_unlock(state);
}

void extmem_unmute(struct extmem_state *state)
{
	extmem_lock(state);
	if (!--state->signal.mutes) {
		state->signal.wake_owed &= !LOAD(state->heap->ended) &&
					   (extmem_cycle_awaits_poll(&state->cycle) ||
					    state->ceiling.wanted);
		state->heap->host->alarm(state);
	}
	extmem_unlock(state);
}
