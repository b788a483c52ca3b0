// SPDX-License-Identifier: GPL-2.0-only
/*
 * Start the stages, squeeze the limit, and stop the workers when each has made
 * its total. All go on until then, so that the load does not fade at the end.
 */
#include <err.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "load.h"

#define TICK_US		20000
#define SQUEEZE_STEP	(8 * MIB)
#define SQUEEZE_NS	(100 * MSEC)

#define for_each_child(c) \
	for (struct child *(c) = children; (c) < children + nr_children; (c)++)

static const struct options *options;
static struct child children[MAX_WORKERS];
static unsigned int nr_children, kills;
static uint64_t start_ns, peak_rss;
static pid_t run_pid;
static _Atomic int caught;

static void on_signal(int signal)
{
	if (getpid() != run_pid)
		_exit(EXIT_TROUBLE);
	caught = signal;
}

static void clean_up(void)
{
	if (getpid() != run_pid)
		return;
	for_each_child(c) {
		if (c->pid > 0 && c->progress->phase != PHASE_ENDED)
			kill(-c->pid, SIGKILL);
	}
	while (wait(NULL) > 0)
		;
	cgroup_remove();
}

static void note_end(struct child *c, int status)
{
	int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;

	c->progress->phase = PHASE_ENDED;
	child_listen(c);
	kill(-c->pid, SIGKILL);
	/* A shell passes on the death of its child as an exit status. */
	if (signal == SIGKILL || WEXITSTATUS(status) == 128 + SIGKILL)
		kills++;
	else if (signal)
		errx(EXIT_TROUBLE, "a worker died: %s", strsignal(signal));
	else if (status)
		errx(EXIT_TROUBLE, "a worker exited with status %d", WEXITSTATUS(status));
}

static void tick(void)
{
	struct rusage usage;
	int status;
	pid_t pid;

	usleep(TICK_US);
	if (caught)
		errx(EXIT_TROUBLE, "stopped: %s", strsignal(caught));
	if (clock_ns(CLOCK_MONOTONIC) - start_ns > options->timeout_ns)
		errx(EXIT_TROUBLE, "the run did not end in time (--timeout)");

	for_each_child(c) {
		if (c->group->command && c->pid && c->progress->phase != PHASE_ENDED)
			child_listen(c);
	}
	while ((pid = wait4(-1, &status, WNOHANG, &usage)) > 0) {
		peak_rss += usage.ru_maxrss * 1024ULL;
		for_each_child(c) {
			if (c->pid == pid)
				note_end(c, status);
		}
	}
}

static bool cut_short(void)
{
	return options->fail_fast && kills;
}

static void await_phase(enum phase phase)
{
	for_each_child(c) {
		while (c->pid && c->progress->phase < phase && !cut_short())
			tick();
	}
}

static void run_stage(unsigned int stage)
{
	for_each_child(c) {
		if (c->group->stage == stage)
			child_start(c, options);
	}
	await_phase(PHASE_WAITING);
	for_each_child(c) {
		if (c->group->stage == stage)
			child_release(c);
	}
	await_phase(PHASE_SET_UP);
}

static void await_totals(void)
{
	for_each_child(c)
		c->goal = c->group->command ? UINT64_MAX : c->progress->made + c->group->total;
	for_each_child(c) {
		while (!c->group->idle && c->progress->phase != PHASE_ENDED &&
		       c->progress->made < c->goal && !cut_short())
			tick();
	}
}

static void squeeze(void)
{
	uint64_t limit = options->limit;

	while (limit > options->squeeze && !cut_short()) {
		uint64_t due = clock_ns(CLOCK_MONOTONIC) + SQUEEZE_NS - TICK_US * 500ULL;

		limit -= limit - options->squeeze < SQUEEZE_STEP ? limit - options->squeeze :
								   SQUEEZE_STEP;
		cgroup_set_limit(limit);
		while (clock_ns(CLOCK_MONOTONIC) < due)
			tick();
	}
}

static void report(uint64_t elapsed_ns)
{
	uint64_t made = 0, collections = 0, collect_ns = 0, trims = 0, wakeups = 0;

	for_each_child(c) {
		made += c->progress->made;
		collections += c->progress->collections;
		collect_ns += c->progress->collect_ns;
		trims += c->progress->trims;
		wakeups += c->progress->wakeups;
	}

	const struct {
		const char *key;
		uint64_t value;
	} figures[] = {
		{ "workers", nr_children },
		{ "kills", kills },
		{ "peak_mib", (options->limit ? cgroup_peak() : peak_rss) / MIB },
		{ "made_mib", made / MIB },
		{ "collections", collections },
		{ "collect_ms", collect_ns / MSEC },
		{ "trims", trims },
		{ "wakeups", wakeups },
		{ "elapsed_ms", elapsed_ns / MSEC },
	};

	printf("%-12s%s\n", "policy", options->policy->name);
	for (size_t i = 0; i < ARRAY_SIZE(figures); i++)
		printf("%-12s%" PRIu64 "\n", figures[i].key, figures[i].value);
	if (fflush(stdout))
		err(EXIT_TROUBLE, "cannot write the report");
}

static void prepare(void)
{
	struct progress *progress = mmap(NULL, MAX_WORKERS * sizeof(*progress),
					 PROT_READ | PROT_WRITE,
					 MAP_SHARED | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

	if (progress == MAP_FAILED)
		err(EXIT_TROUBLE, "cannot map memory for the figures");
	for (const struct group *g = options->groups; g < options->groups + options->nr_groups;
	     g++) {
		for (uint64_t i = 0; i < g->workers; i++)
			children[nr_children++] =
				(struct child){ .group = g, .progress = progress++ };
	}

	run_pid = getpid();
	atexit(clean_up);
	signal(SIGINT, on_signal);
	signal(SIGTERM, on_signal);
	signal(SIGHUP, on_signal);
	signal(SIGPIPE, on_signal);
	if (options->limit)
		cgroup_create(options);
}

int run(const struct options *run_options)
{
	unsigned int last_stage = run_options->groups[run_options->nr_groups - 1].stage;

	options = run_options;
	prepare();
	start_ns = clock_ns(CLOCK_MONOTONIC);

	for (unsigned int i = 0; i <= last_stage && !cut_short(); i++)
		run_stage(i);
	await_totals();
	if (options->squeeze) {
		squeeze();
		await_totals();
	}

	for_each_child(c) {
		if (c->pid)
			child_stop(c);
	}
	await_phase(PHASE_ENDED);
	report(clock_ns(CLOCK_MONOTONIC) - start_ns);
	return kills ? EXIT_KILLS : 0;
}
