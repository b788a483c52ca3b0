// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

#include <extmem/driver.h>

#include "../base/os.h"
#include "threads.h"

/* Fewer page faults than this say nothing: any thread takes a few. */
#define MANY_FAULTS	64
/* After this many readings with too few, the last evidence has to do. That takes 0.25 s. */
#define PATIENCE	7

struct extmem_thread_use {
	pid_t tid;
	uint64_t cpu_ns, faults;
	uint64_t new_cpu_ns, new_faults;	/* since the reading before */
	bool sure;		/* it was growing at the last reading that could tell */
};

/* glibc has no call for this. Linux makes a thread's clock id from its tid. */
pid_t extmem_thread_id(pthread_t thread)
{
	clockid_t clock;

	return pthread_getcpuclockid(thread, &clock) ? 0 : ~(clock >> 3);
}

static bool read_task_file(pid_t tid, const char *name, char *text, size_t size)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/self/task/%d/%s", tid, name);
	return extmem_read_file(path, text, size) > 0;
}

/* The thread's name, in brackets, may hold anything. Minor faults are the eighth word after it. */
static uint64_t faults_of(pid_t tid)
{
	char text[512], *at = read_task_file(tid, "stat", text, sizeof(text)) ? strrchr(text, ')') :
										NULL;

	for (int word = 0; at && word < 8; word++)
		at = strchr(at + 1, ' ');
	return at ? strtoull(at, NULL, 10) : 0;
}

static struct extmem_thread_use read_use(const struct extmem_census *census, pid_t tid,
					 bool can_tell)
{
	struct extmem_thread_use old = { 0 }, use = { .tid = tid };

	if (!use.tid)
		return use;
	for (size_t i = 0; i < census->count && !old.tid; i++)
		if (census->threads[i].tid == use.tid)
			old = census->threads[i];
	use.cpu_ns = extmem_clock_ns(extmem_thread_clock(tid));
	use.faults = use.cpu_ns == old.cpu_ns ? old.faults : faults_of(use.tid);
	use.new_cpu_ns = minus(use.cpu_ns, old.cpu_ns);
	use.new_faults = minus(use.faults, old.faults);
	use.sure = can_tell ? use.new_faults >= MANY_FAULTS : old.sure;
	return use;
}

static int index_of(const struct extmem_census *census, pid_t tid)
{
	for (size_t i = 0; tid && i < census->count; i++)
		if (census->threads[i].tid == tid)
			return i;
	return -1;
}

/*
 * Growth always comes with page faults. The first reading for a request goes back to the last
 * request, and may show a thread whose work is long over, so it can only confirm.
 */
int extmem_census_take(struct extmem_census *census, const pid_t *tids, size_t count,
		       unsigned int attempts)
{
	struct extmem_thread_use *uses = count ? calloc(count, sizeof(*uses)) : NULL;
	size_t faultiest = 0, busiest = 0;
	int likely;

	if (!uses)
		return -1;
	for (size_t i = 0; i < count; i++) {
		uses[i] = read_use(census, tids[i], attempts);
		faultiest = uses[i].new_faults > uses[faultiest].new_faults ? i : faultiest;
		busiest = uses[i].new_cpu_ns > uses[busiest].new_cpu_ns ? i : busiest;
	}
	free(census->threads);
	census->threads = uses;
	census->count = count;
	if (uses[faultiest].new_faults >= MANY_FAULTS) {
		census->likely = uses[faultiest].tid;
		census->sure = attempts ? census->likely : census->sure;
	}

	likely = index_of(census, census->likely);
	if (likely >= 0 && (census->any_will_do ? uses[likely].new_cpu_ns > 0 :
			    census->likely == census->sure || uses[likely].sure ||
			    attempts >= PATIENCE))
		return likely;
	if ((census->any_will_do || attempts >= PATIENCE) && uses[busiest].new_cpu_ns)
		return busiest;
	return -1;
}

bool extmem_census_is_growing(const struct extmem_census *census, size_t index)
{
	return index < census->count && census->threads[index].sure &&
	       census->threads[index].new_faults >= MANY_FAULTS;
}

void extmem_census_free(struct extmem_census *census)
{
	free(census->threads);
}

/* A line of /proc/PID/syscall. pause() is ppoll() on nothing where there is no call for it. */
static bool is_wakeable_call(const char *text)
{
	char *end;
	long number = strtol(text, &end, 10);

#ifdef SYS_pause
	if (number == SYS_pause)
		return false;
#endif
	return end != text && number >= 0 && number != SYS_rt_sigsuspend &&
	       number != SYS_rt_sigtimedwait &&
	       (number != SYS_ppoll || strncmp(end, " 0x0 0x0 0x0 ", 13) != 0);
}

bool extmem_thread_is_wakeable(pthread_t thread, int signal)
{
	pid_t tid = extmem_thread_id(thread);
	char text[4096], *blocked;

	blocked = read_task_file(tid, "status", text, sizeof(text)) ? strstr(text, "\nSigBlk:") :
								      NULL;
	if (!tid || (blocked && strtoull(blocked + 8, NULL, 16) >> (signal - 1) & 1))
		return false;
	if (read_task_file(tid, "syscall", text, sizeof(text)))
		return is_wakeable_call(text);
	/* A process that has changed its user may read only the name of the kernel's function. */
	return !read_task_file(tid, "wchan", text, sizeof(text)) ||
	       !(strstr(text, "pause") || strstr(text, "sig"));
}
