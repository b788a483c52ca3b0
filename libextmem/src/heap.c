// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/* A heap's life, and its holder. */
#include <stdlib.h>
#include <string.h>

#include "heap.h"
#include "process.h"
#include "record.h"

#define DEFAULT_MAX_CANDIDATES	4096

int extmem_check_name(const char *what, const char *name)
{
	if (!name || !*name)
		return extmem_fail(EINVAL, "a %s's name cannot be empty", what);
	if (strnlen(name, EXTMEM_MAX_NAME + 1) > EXTMEM_MAX_NAME)
		return extmem_fail(ENAMETOOLONG, "a %s's name can be at most %d bytes long", what,
				   EXTMEM_MAX_NAME);
	return 0;
}

static int take_opts(struct extmem_heap *heap, const struct extmem_heap_opts *given)
{
	struct extmem_heap_opts *opts = &heap->opts;
	int err = extmem_copy_opts(opts, sizeof(*opts), given);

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
	return 0;
}

static void start(struct extmem_state *state)
{
	struct extmem_saved saved = extmem_lock(state);

	extmem_limits_start(state);
	extmem_events_start(state);
	extmem_review(state);
	extmem_unlock(state, saved);
}

int extmem_heap_create(const struct extmem_heap_opts *opts, struct extmem_heap **heapp)
{
	struct extmem_state *state;
	struct extmem_heap *heap;
	int err;

	if (!opts || !heapp)
		return extmem_fail(EINVAL, "a heap needs options, and a place for its handle");
	extmem_settings_load();
	heap = calloc(1, sizeof(*heap));
	if (!heap)
		return extmem_fail(ENOMEM, "there is no memory for a heap");
	heap->refs = 1;
	heap->holder = __builtin_thread_pointer();
	err = take_opts(heap, opts) ?: extmem_state_create(heap);
	if (err) {
		free(heap);
		return err;
	}

	state = extmem_heap_last_state(heap);
	extmem_process_add(heap);
	start(state);
	if (extmem_settings.require_module && !state->limits.family) {
		err = extmem_fail(ENODEV, "EXTMEM_REQUIRE_MODULE is set, but %s",
				  state->limits.why);
		extmem_heap_destroy(heap);
		return err;
	}
	*heapp = heap;
	return 0;
}

/* Returns NULL if the heap has ended, or if a child has no memory to make its own state. */
struct extmem_state *extmem_heap_state(struct extmem_heap *heap)
{
	struct extmem_state *state = extmem_heap_last_state(heap);
	bool made = false;

	if (LOAD(heap->ended))
		return NULL;
	if (extmem_state_live(state))
		return state;

	extmem_process_lock();
	if (!LOAD(heap->ended) && !extmem_state_live(extmem_heap_last_state(heap)))
		made = !extmem_state_create(heap);
	state = extmem_heap_last_state(heap);
	extmem_process_unlock();
	if (made)
		start(state);
	return extmem_state_live(state) ? state : NULL;
}

void extmem_heap_close_fds(struct extmem_heap *heap)
{
	extmem_fd_close(&heap->socket);
	extmem_fd_close(&heap->epoll);
	extmem_fd_close(&heap->timer);
	extmem_fd_close(&heap->systemd);
	extmem_fd_close(&heap->memfd);
}

static void stop(struct extmem_state *state)
{
	struct extmem_saved saved;

	extmem_track_drop_all(state);
	saved = extmem_lock(state);
	STORE(state->gate.holder, NULL);
	extmem_heap_close_fds(state->heap);
	state->wake_owed = false;
	while (state->wakes)
		pthread_cond_wait(&state->wake_done, &state->lock);
	extmem_unlock(state, saved);
}

void extmem_heap_destroy(struct extmem_heap *heap)
{
	struct extmem_state *state;

	if (!heap)
		return;
	STORE(heap->ended, true);
	extmem_process_remove(heap);
	state = extmem_heap_last_state(heap);
	if (extmem_state_live(state))
		stop(state);
	extmem_share_leave(heap);
	extmem_heap_unref(heap);
}

void extmem_heap_ref(struct extmem_heap *heap)
{
	ATOMIC_ADD(heap->refs, 1);
}

void extmem_heap_unref(struct extmem_heap *heap)
{
	struct extmem_state *state = extmem_heap_last_state(heap);

	if (__atomic_sub_fetch(&heap->refs, 1, __ATOMIC_ACQ_REL))
		return;
	if (extmem_state_live(state))
		extmem_state_retire(state);
	else
		free(heap);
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
