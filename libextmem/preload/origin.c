// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "next.h"
#include "origin.h"
#include "stack.h"

/* The samples that await their line: enough for 1 GiB from one call. Only one thread adds any. */
static struct extmem_sample *waiting[4096];
static size_t nr_waiting;

/* A stack whose blocks keep being freed before their line is given asks for it only seldom. */
#define FRUITLESS	16

static THREAD_LOCAL struct {
	uintptr_t latest, stack;	/* digests, of the last to wait and of that one */
	unsigned int streak;
} scratch;

static int ask_kernel(clockid_t clock, struct timespec *time)
{
	return syscall(SYS_clock_gettime, clock, time);
}

static typeof(clock_gettime) *get_time = ask_kernel;

/* libfaketime's clock allocates under its own lock. musl answers to this name too. */
void origin_start(void)
{
	void *libc = dlopen("libc.so.6", RTLD_LAZY | RTLD_NOLOAD);
	typeof(get_time) found = libc ? find_symbol(libc, "clock_gettime") : NULL;

	if (!libc)
		dlerror();
	get_time = found ?: ask_kernel;
}

static uintptr_t digest_of(const struct extmem_sample *sample)
{
	uintptr_t digest = 0;

	for (int i = 0; i < sample->depth && i < 4; i++)
		digest = digest * 31 + sample->frames[i];
	return digest;
}

static bool is_scratch(uintptr_t digest)
{
	return digest == scratch.stack && scratch.streak >= FRUITLESS &&
	       ++scratch.streak % FRUITLESS;
}

static void note_outcome(bool found)
{
	if (found && scratch.latest != scratch.stack)
		return;
	scratch.streak = found || scratch.latest != scratch.stack ? 0 : scratch.streak + 1;
	scratch.stack = scratch.latest;
}

static void set_line(struct extmem_sample *sample, const struct extmem_line *line)
{
	size_t length, kept;

	if (!line->file || line->number <= 0)
		return;
	length = strlen(line->file);
	kept = length < sizeof(sample->script) ? length : sizeof(sample->script) - 1;
	memcpy(sample->script, line->file + length - kept, kept + 1);
	if (kept < length)
		memcpy(sample->script, "...", 3);
	sample->line = line->number;
}

void origin_note(struct extmem_sample *sample, const void *caller)
{
	typeof(extmem_preload.locate) locate;
	struct extmem_line line = { 0 };
	struct timespec now = { 0 };
	int saved_errno = errno;
	bool later;

	get_time(CLOCK_MONOTONIC_COARSE, &now);
	sample->born_ns = now.tv_sec * 1000000000ULL + now.tv_nsec;
	stack_note(sample, caller);

	locate = __atomic_load_n(&extmem_preload.locate, __ATOMIC_ACQUIRE);
	later = locate && !is_scratch(digest_of(sample)) && locate(&line);
	if (later)
		scratch.latest = digest_of(sample);
	sample->line = 0;
	set_line(sample, &line);
	__atomic_store_n(&sample->awaits_line, later, __ATOMIC_RELAXED);
	/* A block that is freed at once leaves its sample to the next. */
	if (later && nr_waiting < ARRAY_SIZE(waiting) &&
	    (!nr_waiting || waiting[nr_waiting - 1] != sample))
		waiting[nr_waiting++] = sample;
	errno = saved_errno;
}

void origin_give_line(void (*find)(struct extmem_line *line))
{
	struct extmem_line line = { 0 };
	bool found = false;

	for (size_t i = 0; i < nr_waiting; i++) {
		if (!__atomic_exchange_n(&waiting[i]->awaits_line, false, __ATOMIC_RELAXED))
			continue;
		if (!found)
			find(&line);
		found = true;
		set_line(waiting[i], &line);
	}
	note_outcome(found);
	nr_waiting = 0;
}
