/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* The descriptor for an event loop: an epoll set of a heap's sources, and a timer for the rest. */
#ifndef EXTMEM_HOST_EVENTS_H
#define EXTMEM_HOST_EVENTS_H

#include "../base/os.h"
#include "../core/state.h"

struct extmem_events {
	struct extmem_fd epoll;

	/* Under the state's lock, since a charge may set the timer. */
	struct extmem_fd timer;
	uint64_t alarm;		/* when it fires; NEVER if it is not set */
};

/* Returns the epoll descriptor or a negative errno, and sets *@fresh if the set is a new one. */
int extmem_events_open(struct extmem_events *events, struct extmem_state *state, bool *fresh);
bool extmem_events_watch(struct extmem_events *events, int fd);
/* Returns whether a source may have something to read. */
bool extmem_events_take(struct extmem_events *events, struct extmem_state *state);
void extmem_events_set_alarm(struct extmem_events *events, uint64_t when);
void extmem_events_close(struct extmem_events *events);

#endif /* EXTMEM_HOST_EVENTS_H */
