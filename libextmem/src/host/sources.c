// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
#include <stdio.h>

#include "../base/error.h"
#include "../core/request.h"
#include "service.h"
#include "sources.h"

/* A wake is held back meanwhile, since it may take a lock whose owner is waiting for ours. */
static struct extmem_saved lock_sources(struct extmem_state *state)
{
	struct extmem_saved saved = extmem_save();

	extmem_mute(state);
	pthread_mutex_lock(&extmem_hosted(state->heap)->lock);
	return saved;
}

/* A descriptor that was opened under the lock has to wake the loop, or the service thread. */
static void watch_source(struct extmem_hosted *hosted, struct extmem_fd *source)
{
	if (!source->open || source->watched || extmem_fd_get(source) < 0)
		return;
	if (hosted->alarm && extmem_service_runs()) {
		source->watched = true;
		extmem_set_lack(LACK_EVENTS, !extmem_service_watch_fd(source->fd));
		/* Something may have come before that. */
		extmem_service_kick();
	} else if (hosted->events.epoll.open) {
		source->watched = extmem_events_watch(&hosted->events, source->fd);
	}
}

static void unlock_sources(struct extmem_state *state, struct extmem_saved saved)
{
	struct extmem_hosted *hosted = extmem_hosted(state->heap);

	watch_source(hosted, &hosted->limits.link.socket);
	watch_source(hosted, &hosted->pressure.source);
	pthread_mutex_unlock(&hosted->lock);
	extmem_unmute(state);
	extmem_restore(saved);
}

static void unwatch_sources(struct extmem_hosted *hosted)
{
	hosted->limits.link.socket.watched = false;
	hosted->pressure.source.watched = false;
}

/* A collection that has begun takes no request. The look at its end comes back here. */
static void take_pressure(struct extmem_hosted *hosted, struct extmem_state *state)
{
	hosted->pressure.owed |= extmem_pressure_fired(&hosted->pressure);
	if (!hosted->pressure.owed)
		return;
	extmem_lock(state);
	hosted->pressure.owed = state->cycle.running || state->cycle.phase >= PHASE_LATE;
	extmem_cycle_arm(state, EXTMEM_FULL, EXTMEM_MODERATE, EXTMEM_REASON_SYSTEMD);
	extmem_review(state);
	extmem_unlock(state);
}

static void receive(struct extmem_hosted *hosted, struct extmem_state *state)
{
	extmem_limits_receive(&hosted->limits, state);
	take_pressure(hosted, state);
}

void extmem_sources_start(struct extmem_state *state)
{
	struct extmem_hosted *hosted = extmem_hosted(state->heap);
	struct extmem_saved saved = lock_sources(state);

	extmem_limits_start(&hosted->limits, state);
	extmem_pressure_start(&hosted->pressure);
	unlock_sources(state, saved);
}

void extmem_sources_close(struct extmem_hosted *hosted)
{
	extmem_fd_close(&hosted->limits.link.socket);
	extmem_fd_close(&hosted->pages.memfd);
	extmem_pressure_close(&hosted->pressure);
	extmem_events_close(&hosted->events);
}

void extmem_sources_stop(struct extmem_state *state)
{
	struct extmem_saved saved = lock_sources(state);

	extmem_lock(state);
	extmem_sources_close(extmem_hosted(state->heap));
	extmem_unlock(state);
	unlock_sources(state, saved);
}

/* At a safe point. A runtime that has no loop hears of pressure only here. */
void extmem_sources_look(struct extmem_state *state, enum extmem_look how)
{
	struct extmem_hosted *hosted = extmem_hosted(state->heap);
	struct extmem_saved saved = lock_sources(state);

	if (extmem_pages_renew(&hosted->pages, state)) {
		extmem_link_restart(&hosted->limits.link);
		extmem_link_receive(&hosted->limits.link);
	}
	extmem_limits_look(&hosted->limits, state, how);
	take_pressure(hosted, state);
	unlock_sources(state, saved);
}

bool extmem_sources_claim(struct extmem_state *state, uint64_t bytes)
{
	struct extmem_saved saved = lock_sources(state);
	bool claimed = extmem_limits_claim(&extmem_hosted(state->heap)->limits, bytes);

	unlock_sources(state, saved);
	return claimed;
}

/* An event loop's turn. */
void extmem_sources_dispatch(struct extmem_state *state)
{
	struct extmem_hosted *hosted = extmem_hosted(state->heap);
	struct extmem_saved saved = lock_sources(state);
	struct extmem_link *link = &hosted->limits.link;

	if (extmem_events_take(&hosted->events, state) ||
	    (link->family && !LOAD(link->page->ceiling)))
		receive(hosted, state);
	extmem_limits_tend(&hosted->limits, state);
	unlock_sources(state, saved);
}

/* The service thread's turn. It also takes the looks that charges have asked for. */
void extmem_sources_serve(struct extmem_state *state, bool should_receive, bool new_thread)
{
	struct extmem_hosted *hosted = extmem_hosted(state->heap);
	struct extmem_saved saved = lock_sources(state);
	enum extmem_look wanted;

	if (new_thread)
		unwatch_sources(hosted);
	if (should_receive)
		receive(hosted, state);
	extmem_lock(state);
	extmem_review(state);
	wanted = state->ceiling.wanted;
	extmem_unlock(state);
	if (wanted)
		extmem_limits_look(&hosted->limits, state, wanted);
	extmem_limits_tend(&hosted->limits, state);
	unlock_sources(state, saved);
}

int extmem_sources_fd(struct extmem_state *state)
{
	struct extmem_hosted *hosted = extmem_hosted(state->heap);
	struct extmem_saved saved = lock_sources(state);
	bool fresh;
	int fd = extmem_events_open(&hosted->events, state, &fresh);

	extmem_set_lack(LACK_EVENTS, fd < 0);
	if (fd >= 0 && fresh)
		unwatch_sources(hosted);
	/* Replace what the program has closed, and take what came before it was in the set. */
	if (fd >= 0 && (fresh || extmem_fd_get(&hosted->limits.link.socket) < 0 ||
			(hosted->pressure.wanted && extmem_fd_get(&hosted->pressure.source) < 0))) {
		watch_source(hosted, &hosted->limits.link.socket);
		watch_source(hosted, &hosted->pressure.source);
		receive(hosted, state);
	}
	unlock_sources(state, saved);
	return fd;
}

/* So that the mode is true even of a heap that has not charged since the module came. */
void extmem_sources_explain(struct extmem_state *state, char *why, size_t size)
{
	struct extmem_hosted *hosted = extmem_hosted(state->heap);
	struct extmem_saved saved = lock_sources(state);

	if (!LOAD(state->heap->ended))
		extmem_limits_receive(&hosted->limits, state);
	snprintf(why, size, "%s", hosted->limits.link.why);
	unlock_sources(state, saved);
}

/* The heap may hold garbage that it does not report, so it has to hear when room is short. */
void extmem_sources_be_vigilant(struct extmem_state *state)
{
	struct extmem_hosted *hosted = extmem_hosted(state->heap);
	struct extmem_saved saved = lock_sources(state);

	hosted->limits.vigilant = true;
	extmem_limits_look(&hosted->limits, state, LOOK_ROUTINE);
	unlock_sources(state, saved);
}

uint64_t extmem_sources_look_at(struct extmem_state *state)
{
	uint64_t look_at;

	extmem_lock(state);
	look_at = extmem_ceiling_look_at(state);
	extmem_unlock(state);
	return look_at;
}

/* Whether a source has to be asked, since it cannot send a signal. */
bool extmem_sources_are_silent(struct extmem_state *state)
{
	return LOAD(extmem_hosted(state->heap)->pressure.is_psi);
}
