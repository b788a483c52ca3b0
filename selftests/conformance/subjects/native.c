// SPDX-License-Identifier: GPL-2.0-only
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include <extmem/script.h>

#include "native.h"

#define BLOCK_BYTES	(2 << 20)
#define PAGE_BYTES	4096
/* A block takes this long at least, so that a test means the same on a faster machine. */
#define BLOCK_NS	1500000

struct block {
	bool canary;
	char bytes[];
};

static atomic_long made, freed, strays;
static __thread bool has_allocated;
static atomic_bool lingering, guarded;
static pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER;

static long long thread_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

struct block *block_new(bool canary)
{
	long long end = thread_ns() + BLOCK_NS;
	struct block *block = malloc(BLOCK_BYTES);

	if (!block)
		err(1, "cannot make a block");
	for (size_t i = 0; i < BLOCK_BYTES; i += PAGE_BYTES)
		((volatile char *)block)[i] = 1;
	block->canary = canary;
	has_allocated = true;
	made++;
	while (thread_ns() < end)
		;
	return block;
}

/* A runtime that has threads for its finalizers may use any but extmem's. */
static bool is_stray(void)
{
	char name[16] = "";

	if (!getenv("SUBJECT_FINALIZER_THREADS"))
		return !has_allocated;
	prctl(PR_GET_NAME, name);
	return strstr(name, "extmem");
}

void block_free(struct block *block)
{
	bool canary = block->canary;

	if (lingering)
		usleep(6 * BLOCK_NS / 1000);
	if (guarded) {
		pthread_mutex_lock(&guard);
		pthread_mutex_unlock(&guard);
	}
	free(block);
	freed++;
	strays += is_stray();
	if (canary)
		native_report("finalized");
}

void native_report(const char *word)
{
	dprintf(STDOUT_FILENO, "%s %d %ld %ld %ld\n", word, getpid(), made, freed, strays);
}

/* The child returns at once, and the parent when the child has ended well. */
static void fork_and_wait(void)
{
	pid_t child = fork();
	int status = 0;

	if (child < 0 || (child && waitpid(child, &status, 0) < 0))
		err(1, "cannot fork and wait");
	if (status)
		errx(1, "the child ended with status %#x", status);
}

static void replace(int from, int to)
{
	if (dup2(from, to) < 0)
		err(1, "cannot replace descriptor %d", to);
}

static void exec(const char *program, const char *argument)
{
	/* Node marks these three to be closed. */
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		fcntl(fd, F_SETFD, 0);
	execlp(program, program, argument, NULL);
	err(1, "cannot run %s", program);
}

static void hoard(long count)
{
	struct block **blocks = calloc(count, sizeof(void *));

	if (!blocks)
		err(1, "cannot hoard");
	guarded = true;
	pthread_mutex_lock(&guard);
	for (long i = 0; i < count; i++)
		blocks[i] = block_new(false);
	pthread_mutex_unlock(&guard);
	for (long i = 0; i < count; i++)
		block_free(blocks[i]);
	free(blocks);
}

static void print_text(void *key, const char *name, const char *value)
{
	if (!strcmp(key, name))
		dprintf(STDOUT_FILENO, "stats %s\n", value);
}

static void skip_number(void *key __attribute__((unused)), const char *name __attribute__((unused)),
			uint64_t value __attribute__((unused)))
{
}

static void print_flag(void *key, const char *name, bool value)
{
	print_text(key, name, value ? "true" : "false");
}

static void skip_type(void *key, const char *name, uint64_t bytes,
		      uint64_t objects __attribute__((unused)))
{
	skip_number(key, name, bytes);
}

#define CALL(library, function, ...)	((typeof(&function))dlsym(library, #function))(__VA_ARGS__)

/* For a runtime with no script API. Its driver may still be starting, on another thread. */
static void print_stats(char *key)
{
	const struct extmem_report report = {
		sizeof(report), skip_number, print_text, print_flag, skip_type
	};
	struct extmem_runtime *runtime = NULL;
	void *library = NULL;

	for (int tries = 0; tries < 2000; tries++, usleep(5000)) {
		library = library ?: dlopen("libextmem.so.0", RTLD_NOW | RTLD_NOLOAD);
		if (library)
			runtime = CALL(library, extmem_runtime_find, getenv("SUBJECT_DRIVER"));
		if (runtime) {
			CALL(library, extmem_runtime_report, runtime, &report, key);
			return;
		}
	}
	errx(1, "no driver has started");
}

void native_obey(const char *line)
{
	char verb[16] = "", first[64] = "", second[64] = "";
	int words = sscanf(line, "%15s %63s %63s", verb, first, second);

	if (words == 1 && !strcmp(verb, "fork"))
		fork_and_wait();
	else if (words == 1 && !strcmp(verb, "linger"))
		lingering = true;
	else if (words == 2 && !strcmp(verb, "hoard"))
		hoard(strtol(first, NULL, 10));
	else if (words == 2 && !strcmp(verb, "stats"))
		print_stats(first);
	else if (words == 2 && !strcmp(verb, "close"))
		close((int)strtol(first, NULL, 10));
	else if (words == 3 && !strcmp(verb, "dup2"))
		replace((int)strtol(first, NULL, 10), (int)strtol(second, NULL, 10));
	else if (words == 3 && !strcmp(verb, "exec"))
		exec(first, second);
	else
		errx(1, "unknown command: %s", line);
}
