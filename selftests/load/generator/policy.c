// SPDX-License-Identifier: GPL-2.0-only
/* extmem, and the ways in which programs decide to collect without it. */
#include <err.h>
#include <fcntl.h>
#include <malloc.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "load.h"

/* What systemd gives a service by default: 200 ms of stalls in 2 s. */
static const char psi_trigger[] = "some 200000 2000000";

static void trim(void *ctx)
{
	struct worker *w = ctx;

	malloc_trim(0);
	w->progress->trims++;
}

static void never_poll(struct worker *w __attribute__((unused)))
{
}

static int never_idle(struct worker *w __attribute__((unused)))
{
	return -1;
}

static void fixed_poll(struct worker *w)
{
	if (w->grown >= w->options->headroom)
		worker_collect(w);
}

static void psi_start(struct worker *w)
{
	w->fd = cgroup_open("memory.pressure", O_RDWR);
	w->events = POLLPRI;
	if (write(w->fd, psi_trigger, sizeof(psi_trigger)) < 0)
		err(EXIT_TROUBLE, "cannot set a pressure trigger");
}

/* Polling a trigger consumes its event, so a sleep leaves it in @revents. */
static bool notified(struct worker *w)
{
	struct pollfd fd = { .fd = w->fd, .events = w->events };
	bool was = w->revents || poll(&fd, 1, 0) > 0;

	w->revents = 0;
	return was;
}

static void psi_poll(struct worker *w)
{
	if (!notified(w))
		return;
	worker_collect(w);
	trim(w);
}

static void events_rearm(struct worker *w)
{
	char text[256];

	if (pread(w->fd, text, sizeof(text), 0) < 0)
		err(EXIT_TROUBLE, "cannot read memory.events");
}

static void events_start(struct worker *w)
{
	w->fd = cgroup_open("memory.events", O_RDONLY);
	w->events = POLLPRI;
	events_rearm(w);
}

static void events_poll(struct worker *w)
{
	if (!notified(w))
		return;
	events_rearm(w);
	worker_collect(w);
	trim(w);
}

static int notified_idle(struct worker *w)
{
	w->policy->poll(w);
	return -1;
}

static enum extmem_answer collect(void *ctx,
				  const struct extmem_request *request __attribute__((unused)))
{
	worker_collect(ctx);
	return EXTMEM_DONE;
}

static void library_start(struct worker *w)
{
	const struct extmem_heap_opts opts = {
		.size = sizeof(opts),
		.name = "load",
		.ctx = w,
		.collect = collect,
		.trim = trim,
	};

	if (extmem_heap_create(&opts, &w->heap) || extmem_type(w->heap, "object", NULL, &w->type))
		errx(EXIT_TROUBLE, "%s", extmem_last_error());
	w->fd = extmem_heap_fd(w->heap);
	w->events = POLLIN;
	if (w->fd < 0)
		errx(EXIT_TROUBLE, "the heap has no descriptor: %s", strerror(-w->fd));
}

static void library_poll(struct worker *w)
{
	if (extmem_pending(w->heap))
		extmem_poll(w->heap);
}

static int library_idle(struct worker *w)
{
	return extmem_dispatch(w->heap);
}

static const struct policy policies[] = {
	{ "none", "off", false, false, NULL, never_poll, never_idle },
	{ "psi", "off", true, false, psi_start, psi_poll, notified_idle },
	{ "events", "off", true, false, events_start, events_poll, notified_idle },
	{ "high", "off", true, true, events_start, events_poll, notified_idle },
	{ "fixed", "off", false, false, NULL, fixed_poll, never_idle },
	{ "alone", "alone", false, false, library_start, library_poll, library_idle },
	{ "module", "on", false, false, library_start, library_poll, library_idle },
};

const struct policy *policy_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(policies); i++) {
		if (!strcasecmp(name, policies[i].name))
			return &policies[i];
	}
	return NULL;
}

/* Tells libextmem, in this process or in a command, which mode to use. */
void policy_export(const struct policy *policy)
{
	setenv("EXTMEM_MODE", policy->mode, 1);
	if (!strcmp(policy->mode, "on"))
		setenv("EXTMEM_REQUIRE_MODULE", "1", 1);
	else
		unsetenv("EXTMEM_REQUIRE_MODULE");
}
