// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/* Making and ending a heap, and its calls for an event loop. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "../base/error.h"
#include "../base/settings.h"
#include "../core/safepoint.h"
#include "../ownership/ownership.h"
#include "process.h"
#include "service.h"
#include "sources.h"

static bool make_state(struct extmem_hosted *hosted)
{
	struct extmem_state *state = extmem_pages_map(&hosted->pages);

	if (!state)
		return false;
	pthread_mutex_init(&hosted->lock, NULL);
	extmem_process_lock();
	extmem_state_init(state, &hosted->heap);
	extmem_process_unlock();
	return true;
}

/*
 * A child's first use of a heap makes it anew, even if that is a charge. A charge that
 * this causes in turn, through a hook on malloc(), finds the new state in place.
 */
static void revive(struct extmem_heap *heap)
{
	struct extmem_saved saved = extmem_save();
	bool made = false;

	extmem_revival_lock();
	if (!LOAD(heap->ended) && !extmem_state_live(extmem_heap_last_state(heap))) {
		/* fork() has done this, but not the system call on its own. */
		extmem_sources_close(extmem_hosted(heap));
		made = make_state(extmem_hosted(heap));
	}
	extmem_revival_unlock();
	if (made)
		extmem_sources_start(extmem_heap_last_state(heap));
	extmem_restore(saved);
}

static void set_alarm(struct extmem_state *state)
{
	struct extmem_hosted *hosted = extmem_hosted(state->heap);

	extmem_events_set_alarm(&hosted->events, extmem_state_due(state));
	if (hosted->alarm && !LOAD(state->heap->ended))
		hosted->alarm(state->heap->opts.ctx, state);
}

static void trim(struct extmem_heap *heap)
{
	if (heap->opts.trim)
		heap->opts.trim(heap->opts.ctx);
	else
		extmem_trim_malloc();
}

static void free_heap(struct extmem_heap *heap)
{
	struct extmem_state *state = extmem_heap_last_state(heap);

	if (extmem_state_live(state))
		extmem_pages_unmap(state);
	free(extmem_hosted(heap));
}

static const struct extmem_host_ops host_ops = {
	.revive = revive,
	.look = extmem_sources_look,
	.claim = extmem_sources_claim,
	.alarm = set_alarm,
	.drain = extmem_frees_drain,
	.trim = trim,
	.free = free_heap,
};

int extmem_heap_create(const struct extmem_heap_opts *opts, struct extmem_heap **heapp)
{
	struct extmem_hosted *hosted;
	int err;

	if (!opts || !heapp)
		return extmem_fail(EINVAL, "a heap needs options, and a place for its handle");
	extmem_settings_load();
	hosted = calloc(1, sizeof(*hosted));
	if (!hosted)
		return extmem_fail(ENOMEM, "there is no memory for a heap");
	err = extmem_heap_init(&hosted->heap, opts, &host_ops);
	if (!err && !make_state(hosted))
		err = extmem_fail(ENOMEM, "cannot map the heap's page: %s", strerror(errno));
	if (err) {
		extmem_sources_close(hosted);
		free(hosted);
		return err;
	}

	extmem_process_add(&hosted->heap);
	extmem_sources_start(extmem_heap_last_state(&hosted->heap));
	if (extmem_settings.require_module && !hosted->limits.link.family) {
		err = extmem_fail(ENODEV, "EXTMEM_REQUIRE_MODULE is set, but %s",
				  hosted->limits.link.why);
		extmem_heap_destroy(&hosted->heap);
		return err;
	}
	*heapp = &hosted->heap;
	return 0;
}

void extmem_heap_destroy(struct extmem_heap *heap)
{
	struct extmem_state *state;

	if (!heap)
		return;
	STORE(heap->ended, true);
	extmem_process_remove(heap);
	state = extmem_heap_last_state(heap);
	if (extmem_state_live(state)) {
		extmem_track_drop_all(state);
		extmem_sources_stop(state);
		extmem_state_stop(state);
	}
	extmem_share_leave(heap);
	extmem_heap_unref(heap);
}

int extmem_heap_fd(struct extmem_heap *heap)
{
	struct extmem_state *state = extmem_heap_state(heap);

	return state ? extmem_sources_fd(state) : -ESHUTDOWN;
}

int extmem_heap_timeout(struct extmem_heap *heap)
{
	struct extmem_state *state = extmem_heap_last_state(heap);
	uint64_t due = extmem_state_usable(state) ? extmem_state_due(state) : NEVER;

	return due == NEVER ? -1 : (int)MIN((minus(due, extmem_now()) + MSEC - 1) / MSEC, INT_MAX);
}

int extmem_dispatch(struct extmem_heap *heap)
{
	struct extmem_state *state = extmem_heap_state(heap);
	int timeout;

	if (!state || extmem_safepoint_check(state, "dispatch"))
		return extmem_heap_timeout(heap);

	extmem_safepoint_enter(state);
	if (!extmem_hosted(heap)->alarm || !extmem_service_runs())
		extmem_sources_dispatch(state);
	extmem_track_check(state);
	if (extmem_state_usable(state))
		extmem_safepoint_serve(state);
	timeout = extmem_heap_timeout(heap);
	extmem_safepoint_leave(state, heap);
	return timeout;
}
