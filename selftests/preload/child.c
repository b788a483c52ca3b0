// SPDX-License-Identifier: GPL-2.0-only
/* usage: child [leak|overflow]. A small program, which the tests build in many ways. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define SIZE	(1 << 20)

#ifdef OWN_ASAN_DEFAULTS
const char *__asan_default_options(void)
{
	return "detect_leaks=0";
}
#endif

static void *work(void *fault)
{
	volatile char *block = realloc(calloc(1, 100), SIZE);

	block[SIZE - !!strcmp(fault, "overflow")] = 1;
	if (strcmp(fault, "leak"))
		free((void *)block);
	return mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

int main(int argc, char **argv)
{
	void *mapping = MAP_FAILED;
	pthread_t thread;

	if (!pthread_create(&thread, NULL, work, argc > 1 ? argv[1] : ""))
		pthread_join(thread, &mapping);
	puts("ran");
	return mapping == MAP_FAILED;
}
