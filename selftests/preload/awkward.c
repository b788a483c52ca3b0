// SPDX-License-Identifier: GPL-2.0-only
/* A program that is right by itself, and would crash or hang in a careless sampler. */
#include <alloca.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <ucontext.h>

#define LARGE_BLOCK	(1 << 20)
#define HALF		(1 << 16)

static size_t pad;

/* Like libfaketime's, it allocates under its lock. */
int clock_gettime(clockid_t clock_id __attribute__((unused)), struct timespec *tp)
{
	static pthread_mutex_t lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;

	if (pthread_mutex_lock(&lock))
		abort();
	free(malloc(LARGE_BLOCK));
	*tp = (struct timespec){ 0 };
	return pthread_mutex_unlock(&lock);
}

static void allocate(void)
{
	*(char *)alloca(pad) = 0;
	free(malloc(LARGE_BLOCK));
}

/* The pad makes the stack pointer the same, whatever the size. */
static void run_on(char *stack, size_t size)
{
	ucontext_t outer, inner;

	pad = size - HALF + 64;
	getcontext(&inner);
	inner.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = size };
	inner.uc_link = &outer;
	makecontext(&inner, allocate, 0);
	swapcontext(&outer, &inner);
}

int main(void)
{
	size_t size = HALF + HALF;
	char *stack = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	run_on(stack, size);
	munmap(stack + HALF, HALF);
	run_on(stack, HALF);
	return puts("done") < 0;
}
