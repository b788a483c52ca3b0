/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A cgroup of 64 MiB that runs out of room: a collector holds 32 MiB of garbage, and hogs
 * take 40. The collector frees nothing until the limit is reached, so only a hold can help.
 */
#ifndef SCENE_H
#define SCENE_H

#include <poll.h>
#include <sys/param.h>

#include "domains.h"

#define HOLD_PARAMETER	"/sys/module/extmem/parameters/hold"
#define GARBAGE		(32 * MiB)
#define HOGGED		(40 * MiB)
#define BALLAST		(8 * MiB)
#define MAX_HOGS	32

struct scene {
	const char *cgroup;	/* that has the limit */
	const char *inner;	/* where the processes are, if that is below it */
	bool collects;		/* or else it never begins */
	int cost_ms;
	uint64_t at_a_time;	/* what each collection frees; 0 for all */
	bool frees_nothing;
	int linger_ms;		/* that a collection goes on for, after it has freed */

	pid_t collector, hogs[MAX_HOGS];
	int nr_hogs;
};

static inline uint64_t cgroup_figure(const char *name, const char *file, const char *key)
{
	const char *line = strstr(read_file(cgroup_path(name, file)), key);

	return line ? strtoull(line + strlen(key), NULL, 10) : 0;
}

static inline bool has_filled(const struct scene *scene)
{
	return cgroup_figure(scene->cgroup, "memory.events", "\nmax ");
}

static inline uint32_t asks_of(const struct heap *heap)
{
	return __atomic_load_n(&heap->page->asked[EXTMEM_ASK_MODERATE], __ATOMIC_RELAXED) +
	       __atomic_load_n(&heap->page->asked[EXTMEM_ASK_CRITICAL], __ATOMIC_RELAXED);
}

static inline void collect_for_ever(const struct scene *scene, const struct heap *heap,
				    char *garbage)
{
	for (uint64_t left = GARBAGE;;) {
		uint64_t bytes = scene->frees_nothing ? 0 : MIN(scene->at_a_time ?: left, left);

		while (!has_filled(scene) || heap->page->served == asks_of(heap))
			usleep(2000);
		heap->page->collector = gettid();
		usleep(scene->cost_ms * 1000);
		left -= bytes;
		madvise(garbage + left, bytes, MADV_DONTNEED);
		usleep(scene->linger_ms * 1000);
		heap->page->served = asks_of(heap);
		heap->page->collector = 0;
	}
}

/* Returns once it has its garbage. It is stopped. */
static inline void start_holder(struct scene *scene)
{
	struct heap heap;
	char *garbage;

	cgroup_make(scene->cgroup, "64M");
	scene->collector = spawn();
	if (scene->collector) {
		await_stop(scene->collector);
		return;
	}
	cgroup_join(scene->inner ?: scene->cgroup);
	heap = new_heap();
	garbage = mmap(NULL, GARBAGE, PROT_READ | PROT_WRITE,
		       MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	must(garbage != MAP_FAILED);
	has_filled(scene);
	raise(SIGSTOP);
	collect_for_ever(scene, &heap, garbage);
}

static inline void start_collector(struct scene *scene)
{
	start_holder(scene);
	must(eventually(summary_value("ballast") >= BALLAST));
	if (scene->collects)
		kill(scene->collector, SIGCONT);
}

/* Each stops when it has its part. The OOM killer prefers them. */
static inline void start_hogs(struct scene *scene, int count)
{
	for (scene->nr_hogs = 0; scene->nr_hogs < count; scene->nr_hogs++) {
		scene->hogs[scene->nr_hogs] = spawn();
		if (scene->hogs[scene->nr_hogs])
			continue;
		must(write_file("/proc/self/oom_score_adj", "1000"));
		cgroup_join(scene->inner ?: scene->cgroup);
		touch_memory(HOGGED / count);
		_exit(raise(SIGSTOP));
	}
}

/* Returns the number of kills. A hog may be killed after it has stopped, too. */
static inline int await_hogs(struct scene *scene)
{
	int kills = 0;

	for (int i = 0; i < scene->nr_hogs; i++) {
		siginfo_t info;

		must(!waitid(P_PID, scene->hogs[i], &info, WEXITED | WSTOPPED | WNOWAIT));
		kills += info.si_code != CLD_STOPPED;
	}
	return MAX(kills, (int)cgroup_figure(scene->cgroup, "memory.events", "oom_kill "));
}

/* Returns when hogs are being held: some of the ballast has been paid out. */
static inline void await_episode(const struct scene *scene)
{
	must(eventually(has_filled(scene) && summary_value("ballast") < BALLAST));
}

static inline void end_scene(struct scene *scene)
{
	while (scene->nr_hogs)
		end_child(scene->hogs[--scene->nr_hogs]);
	if (scene->collector)
		end_child(scene->collector);
	if (scene->inner)
		must(eventually(!rmdir(cgroup_path(scene->inner, ""))));
	must(eventually(!rmdir(cgroup_path(scene->cgroup, ""))));
}

#endif /* SCENE_H */
