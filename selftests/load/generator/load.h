/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef LOAD_H
#define LOAD_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <time.h>

#include <extmem.h>

#define ARRAY_SIZE(a)	(sizeof(a) / sizeof(*(a)))
#define MIB		(1ULL << 20)
#define MSEC		1000000ULL
#define SEC		(1000 * MSEC)

#define MAX_GROUPS	16
#define MAX_WORKERS	1000

enum { EXIT_KILLS = 1, EXIT_TROUBLE = 2 };

/* Workers that behave alike. */
struct group {
	const char *command;
	uint64_t workers;
	uint64_t size;
	uint64_t rate;
	uint64_t lifetime;
	uint64_t live;
	uint64_t garbage;
	uint64_t freed;
	uint64_t total;
	uint64_t cost_ns;
	uint64_t percent;	/* of each object's size that is reported */
	/* A stage starts when the workers of all earlier ones have set up. */
	unsigned int stage;
	bool reserve;
	bool populate;
	bool idle;
	bool bystander;
};

struct options {
	const struct policy *policy;
	const char *cgroup;
	uint64_t headroom;
	uint64_t limit;
	uint64_t squeeze;
	uint64_t timeout_ns;
	bool hidden;
	bool swap;
	bool fail_fast;
	unsigned int nr_groups;
	struct group groups[MAX_GROUPS];
};

enum phase {
	PHASE_UNBORN,
	PHASE_STARTING,
	PHASE_WAITING,		/* for the rest of its stage, or setting up */
	PHASE_SET_UP,
	PHASE_ENDED,
};

/* In shared memory, so that the figures of a killed worker still count. */
struct progress {
	_Atomic enum phase phase;
	_Atomic bool stop;
	_Atomic uint64_t made;
	_Atomic uint64_t collections;
	_Atomic uint64_t collect_ns;
	_Atomic uint64_t trims;
	_Atomic uint64_t wakeups;
} __attribute__((aligned(64)));

/* A worker as it sees itself: a model of a runtime with a collector. */
struct worker {
	const struct options *options;
	const struct group *group;
	const struct policy *policy;
	struct progress *progress;
	struct wrapper *live, *garbage, *spare;
	uint64_t grown;		/* since the last collection */
	uint64_t due_ns;
	/* The policy's. */
	struct extmem_heap *heap;
	struct extmem_type *type;
	int fd;
	short events, revents;
};

struct child {
	const struct group *group;
	struct progress *progress;
	uint64_t goal;
	pid_t pid;
	int socket;
	size_t length;
	char line[256];
};

/**
 * struct policy - what decides when a worker collects
 * @name: for --policy.
 * @mode: for ``EXTMEM_MODE``.
 * @needs_limit: it reads the files of the run's cgroup.
 * @sets_high: that cgroup gets a ``memory.high`` a little under its limit.
 * @start: optional; may set the worker's @fd and @events.
 * @poll: the safe point after each object.
 * @idle: the one before a sleep; returns its timeout, as for poll().
 */
struct policy {
	const char *name;
	const char *mode;
	bool needs_limit;
	bool sets_high;
	void (*start)(struct worker *w);
	void (*poll)(struct worker *w);
	int (*idle)(struct worker *w);
};

static inline uint64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * SEC + now.tv_nsec;
}

const struct policy *policy_find(const char *name);
void policy_export(const struct policy *policy);

void worker_run(const struct options *options, const struct group *group,
		const struct policy *policy, struct progress *progress);
void worker_collect(struct worker *w);

void child_start(struct child *child, const struct options *options);
void child_release(const struct child *child);
void child_listen(struct child *child);
void child_stop(const struct child *child);

void cgroup_create(const struct options *options);
void cgroup_enter(const struct options *options);
void cgroup_set_limit(uint64_t limit);
int cgroup_open(const char *file, int flags);
uint64_t cgroup_peak(void);
void cgroup_remove(void);

/* Returns the exit status. */
int run(const struct options *options);

#endif /* LOAD_H */
