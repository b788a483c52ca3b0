// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/*
 * The descriptor for an event loop: an epoll set of the netlink socket, a timer
 * for whatever else is due, and systemd's source of memory pressure.
 */
#include <fcntl.h>
#include <resolv.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/timerfd.h>
#include <sys/un.h>
#include <unistd.h>

#include "heap.h"

enum source { FROM_SOCKET, FROM_TIMER, FROM_SYSTEMD, SOURCES };

static int watch(struct extmem_heap *heap, int fd, uint32_t events, enum source source)
{
	struct epoll_event event = { .events = events, .data.u32 = source };
	int epoll = extmem_fd_get(&heap->epoll);

	return epoll < 0 || epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &event) ? -1 : 0;
}

void extmem_events_watch(struct extmem_heap *heap, int fd)
{
	watch(heap, fd, EPOLLIN, FROM_SOCKET);
}

static int open_epoll(struct extmem_state *state)
{
	struct extmem_heap *heap = state->heap;
	int epoll = extmem_fd_get(&heap->epoll), timer;

	if (epoll >= 0)
		return epoll;
	extmem_fd_close(&heap->timer);
	timer = extmem_fd_adopt(&heap->timer,
				timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK));
	epoll = timer < 0 ? timer : extmem_fd_adopt(&heap->epoll, epoll_create1(EPOLL_CLOEXEC));
	if (epoll >= 0 && watch(heap, timer, EPOLLIN, FROM_TIMER))
		epoll = -errno;
	if (epoll < 0) {
		extmem_fd_close(&heap->timer);
		extmem_fd_close(&heap->epoll);
		return epoll;
	}
	if (extmem_fd_get(&heap->socket) >= 0)
		extmem_events_watch(heap, heap->socket.fd);
	state->alarm = NEVER;
	extmem_events_set_alarm(state);
	return epoll;
}

int extmem_heap_fd(struct extmem_heap *heap)
{
	struct extmem_state *state = extmem_heap_state(heap);
	struct extmem_saved saved;
	int fd;

	if (!state)
		return -ESHUTDOWN;
	saved = extmem_lock(state);
	fd = open_epoll(state);
	extmem_unlock(state, saved);
	return fd;
}

static void set_timer(struct extmem_state *state, uint64_t when)
{
	struct itimerspec spec = { 0 };
	int timer = extmem_fd_get(&state->heap->timer);

	if (when != NEVER)
		spec.it_value = (struct timespec){ when / SEC, MAX(when % SEC, 1) };
	if (timer >= 0)
		timerfd_settime(timer, TFD_TIMER_ABSTIME, &spec, NULL);
	state->alarm = when;
}

/* An early alarm for a look at the files is left to ring, since that time moves all the while. */
void extmem_events_set_alarm(struct extmem_state *state)
{
	uint64_t when = MIN(LOAD(state->due), LOAD(state->check_at));

	if (state->heap->timer.open &&
	    (when < state->alarm || (when > state->alarm && (!state->alarm || when == NEVER))))
		set_timer(state, when);
}

static int connect_to(const char *path)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int fd;

	if (strlen(path) >= sizeof(address.sun_path)) {
		errno = ENAMETOOLONG;
		return -1;
	}
	strcpy(address.sun_path, path);
	fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (fd >= 0 && connect(fd, (void *)&address, sizeof(address))) {
		close(fd);
		return -1;
	}
	return fd;
}

/* systemd's protocol: a PSI file, a FIFO or a socket, and what to write to it first. */
static const char *watch_systemd(struct extmem_state *state, const char *path, const char *base64)
{
	struct extmem_heap *heap = state->heap;
	struct epoll_event events[SOURCES];
	unsigned char data[256];
	int fd, len = b64_pton(base64, data, sizeof(data));
	struct stat st;

	if (len < 0)
		return "MEMORY_PRESSURE_WRITE is not Base64";
	if (*path != '/')
		return "the path is not absolute";
	if (stat(path, &st) || open_epoll(state) < 0)
		return strerror(errno);
	fd = extmem_fd_adopt(&heap->systemd, S_ISSOCK(st.st_mode) ? connect_to(path) :
			     open(path, O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
	/*
	 * Polling a PSI file clears its event, and the host's loop polls it through our
	 * descriptor. But it is always readable, so an edge on that survives to reach us.
	 */
	if (fd < 0 ||
	    (len && (S_ISSOCK(st.st_mode) ? send(fd, data, len, MSG_NOSIGNAL) :
					    write(fd, data, len)) != len) ||
	    watch(heap, fd, EPOLLIN | EPOLLPRI | EPOLLET, FROM_SYSTEMD))
		return strerror(errno);
	state->systemd_is_stream = !S_ISREG(st.st_mode);
	if (!state->systemd_is_stream)
		epoll_wait(heap->epoll.fd, events, SOURCES, 0);
	return NULL;
}

void extmem_events_start(struct extmem_state *state)
{
	static bool refused;
	const char *path = secure_getenv("MEMORY_PRESSURE_WATCH"), *why;

	if (!path || !*path || !strcmp(path, "/dev/null") || extmem_only_counting())
		return;
	why = watch_systemd(state, path, secure_getenv("MEMORY_PRESSURE_WRITE") ?: "");
	if (!why)
		return;
	extmem_fd_close(&state->heap->systemd);
	if (!__atomic_exchange_n(&refused, true, __ATOMIC_RELAXED))
		extmem_log("MEMORY_PRESSURE_WATCH=%s is ignored: %s", path, why);
}

static void take_pressure(struct extmem_state *state, uint32_t events)
{
	int fd = extmem_fd_get(&state->heap->systemd);
	bool fired = !state->systemd_is_stream && !(events & EPOLLERR);
	char data[256];

	while (fd >= 0 && state->systemd_is_stream && read(fd, data, sizeof(data)) > 0)
		fired = true;
	if (fired)
		extmem_arm(state, EXTMEM_FULL, EXTMEM_MODERATE, EXTMEM_REASON_SYSTEMD);
}

void extmem_events_receive(struct extmem_state *state)
{
	struct extmem_heap *heap = state->heap;
	struct epoll_event events[SOURCES];
	bool cleared = state->limits.family && !LOAD(extmem_state_page(state)->ceiling);
	int epoll = extmem_fd_get(&heap->epoll);
	int count = epoll < 0 ? 0 : epoll_wait(epoll, events, SOURCES, 0);
	bool socket = epoll < 0 || cleared;

	for (int i = 0; i < count; i++) {
		if (events[i].data.u32 == FROM_SOCKET)
			socket = true;
		else if (events[i].data.u32 == FROM_SYSTEMD)
			take_pressure(state, events[i].events);
		else
			set_timer(state, NEVER);
	}
	if (socket)
		extmem_link_receive(state);
}
