// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
#include <sys/epoll.h>
#include <sys/timerfd.h>

#include "events.h"

#define MAX_EVENTS	4

static bool watch(struct extmem_events *events, int fd, uint32_t flags, bool is_timer)
{
	struct epoll_event event = { .events = flags, .data.u32 = is_timer };

	return !epoll_ctl(events->epoll.fd, EPOLL_CTL_ADD, fd, &event) || errno == EEXIST;
}

/* By edge, since a PSI file is always readable, and so is a socket whose peer has gone. */
bool extmem_events_watch(struct extmem_events *events, int fd)
{
	struct epoll_event ready[MAX_EVENTS];

	return extmem_fd_get(&events->epoll) >= 0 &&
	       watch(events, fd, EPOLLIN | EPOLLPRI | EPOLLET, false) &&
	       epoll_wait(events->epoll.fd, ready, MAX_EVENTS, 0) >= 0;
}

static void set_timer(struct extmem_events *events, uint64_t when)
{
	struct itimerspec spec = { 0 };
	int saved_errno = errno;
	int timer = extmem_fd_get(&events->timer);

	if (when != NEVER)
		spec.it_value = extmem_timespec(MAX(when, 1));
	if (timer >= 0)
		timerfd_settime(timer, TFD_TIMER_ABSTIME, &spec, NULL);
	events->alarm = when;
	errno = saved_errno;
}

/* An early alarm for a look at the files is left to ring, since that time moves all the while. */
void extmem_events_set_alarm(struct extmem_events *events, uint64_t when)
{
	if (events->timer.open &&
	    (when < events->alarm || (when > events->alarm && (!events->alarm || when == NEVER))))
		set_timer(events, when);
}

/* Replaces the timer if the program has closed it, and adds it to the set. */
static int open_timer(struct extmem_events *events, struct extmem_state *state, bool fresh_set)
{
	struct extmem_fd timer;
	int fd;

	extmem_lock(state);
	timer = events->timer;
	extmem_unlock(state);
	fd = extmem_fd_get(&timer);
	if (fd >= 0 && !fresh_set)
		return 0;
	if (fd < 0)
		fd = extmem_fd_adopt(&timer,
				     timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK));
	if (fd >= 0 && !watch(events, fd, EPOLLIN, true))
		fd = -errno;

	extmem_lock(state);
	events->timer = timer;
	set_timer(events, extmem_state_due(state));
	extmem_unlock(state);
	return MIN(fd, 0);
}

int extmem_events_open(struct extmem_events *events, struct extmem_state *state, bool *fresh)
{
	int err, epoll = extmem_fd_get(&events->epoll);

	*fresh = epoll < 0;
	if (epoll < 0)
		epoll = extmem_fd_adopt(&events->epoll, epoll_create1(EPOLL_CLOEXEC));
	err = epoll < 0 ? epoll : open_timer(events, state, *fresh);
	if (err && *fresh)
		extmem_fd_close(&events->epoll);
	return err ?: epoll;
}

bool extmem_events_take(struct extmem_events *events, struct extmem_state *state)
{
	struct epoll_event ready[MAX_EVENTS];
	int epoll = extmem_fd_get(&events->epoll);
	int count = epoll < 0 ? -1 : epoll_wait(epoll, ready, MAX_EVENTS, 0);
	bool any = count < 0;

	for (int i = 0; i < count; i++) {
		any |= !ready[i].data.u32;
		if (ready[i].data.u32) {
			extmem_lock(state);
			set_timer(events, NEVER);
			extmem_unlock(state);
		}
	}
	return any;
}

void extmem_events_close(struct extmem_events *events)
{
	extmem_fd_close(&events->epoll);
	extmem_fd_close(&events->timer);
}
