// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: holder [SEED]
 *
 * Holds 64 MiB in small blocks and 32 of a mapping of 1 GiB, and has freed 32 MiB between the
 * blocks. With a seed it then overwrites the preload's samples. It prints a line, and waits.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <extmem/preload.h>

#define MIB		((size_t)1 << 20)
/* With the word that glibc adds, a block takes 48 bytes. */
#define BLOCK		32
#define BLOCKS		(96 * MIB / 48)

static void hold_small_blocks(void)
{
	void **freed = NULL;

	for (size_t i = 0; i < BLOCKS; i++) {
		void **block = memset(malloc(BLOCK), 1, BLOCK);

		if (i % 3)
			continue;
		*block = freed;
		freed = block;
	}
	for (void **next; freed; freed = next) {
		next = *freed;
		free(freed);
	}
}

static void hold_a_mapping(void)
{
	char *start = mmap(NULL, 1024 * MIB, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	memset(start + 100 * MIB, 1, 32 * MIB);
}

/* Some words get extreme values, and others get random ones. */
static void scribble(void *start, size_t size, int one_in)
{
	static const uint64_t extremes[] = { 0, 1, UINT64_MAX, INT64_MAX, 0x1b5b316d0a0a0a0aULL };
	uint64_t *words = start;

	for (size_t i = 0; i < size / sizeof(*words); i++)
		if (random() % one_in == 0)
			words[i] = random() % 2 ? extremes[random() % 5] :
						  (uint64_t)random() << (random() % 40);
}

static void scribble_on_samples(unsigned int seed)
{
	struct extmem_preload *preload = dlsym(RTLD_DEFAULT, EXTMEM_PRELOAD_SYMBOL);
	struct extmem_samples *samples = (void *)preload->samples;
	int one_in = 1 << seed % 6;

	srandom(seed);
	scribble(samples->levels[0], extmem_sample_offset(0, EXTMEM_LEVEL_KEYS(0) - 1), one_in);
	scribble(samples->libraries, EXTMEM_MAX_LIBRARIES * sizeof(*samples->libraries), one_in);
	scribble(samples->mappings, 64 * sizeof(*samples->mappings), one_in);
	samples->levels[1 + seed % (EXTMEM_SAMPLE_LEVELS - 1)] =
		seed % 2 ? sbrk(0) - 64 * MIB : &seed;
}

int main(int argc, char **argv)
{
	char byte;

	hold_small_blocks();
	hold_a_mapping();
	if (argc > 1)
		scribble_on_samples(strtoul(argv[1], NULL, 10));
	_exit(write(STDOUT_FILENO, "ready\n", 6) < 0 || read(STDIN_FILENO, &byte, 1) < 0);
}
