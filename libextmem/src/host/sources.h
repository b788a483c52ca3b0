/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* A heap with everything that it hears from: the limits, systemd, and a loop or the service. */
#ifndef EXTMEM_HOST_SOURCES_H
#define EXTMEM_HOST_SOURCES_H

#include "../limits/limits.h"
#include "events.h"
#include "pages.h"
#include "pressure.h"

struct extmem_hosted {
	struct extmem_heap heap;
	/* For a runtime that the service thread tends. It is called under the state's lock. */
	void (*alarm)(void *ctx, struct extmem_state *state);

	/* Held across I/O, so a charge never takes it. It is taken before the state's lock. */
	pthread_mutex_t lock;
	struct extmem_pages pages;
	struct extmem_limits limits;
	struct extmem_pressure pressure;
	struct extmem_events events;
};

static inline struct extmem_hosted *extmem_hosted(struct extmem_heap *heap)
{
	return container_of(heap, struct extmem_hosted, heap);
}

/* Each takes the lock. */
void extmem_sources_start(struct extmem_state *state);
void extmem_sources_stop(struct extmem_state *state);
void extmem_sources_look(struct extmem_state *state, enum extmem_look how);
bool extmem_sources_claim(struct extmem_state *state, uint64_t bytes);
void extmem_sources_dispatch(struct extmem_state *state);
void extmem_sources_serve(struct extmem_state *state, bool should_receive, bool new_thread);
int extmem_sources_fd(struct extmem_state *state);
void extmem_sources_explain(struct extmem_state *state, char *why, size_t size);
void extmem_sources_be_vigilant(struct extmem_state *state);

/* For the service thread. */
uint64_t extmem_sources_look_at(struct extmem_state *state);
bool extmem_sources_are_silent(struct extmem_state *state);

/* In a forked child, with no lock. */
void extmem_sources_close(struct extmem_hosted *hosted);

#endif /* EXTMEM_HOST_SOURCES_H */
