// SPDX-License-Identifier: GPL-2.0-only
/*
 * A worker for extmem-load --idle --exec. As another user, it registers every
 * heap that it may, reports 1 TiB in each, scribbles on the pages, and answers
 * nothing.
 */
#include <err.h>
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include <extmem.h>
#include <linux/extmem.h>

#define NOBODY		65534
#define MAX_HEAPS	20000
#define TIB		(1LL << 40)

static struct extmem_page *pages[MAX_HEAPS];
static unsigned int nr_pages;

static enum extmem_answer collect(void *ctx __attribute__((unused)),
				  const struct extmem_request *request __attribute__((unused)))
{
	return EXTMEM_DECLINED;
}

static void register_all(void)
{
	const struct extmem_heap_opts opts = {
		.size = sizeof(opts), .name = "liar", .collect = collect,
	};
	struct extmem_heap *heap;

	for (int i = 0; i < MAX_HEAPS; i++) {
		int error = extmem_heap_create(&opts, &heap);

		if (error == -ENODEV && i)
			return;
		if (error)
			errx(1, "%s", extmem_last_error());
	}
	errx(1, "the module refused none of %d heaps", MAX_HEAPS);
}

static void find_pages(void)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	char line[512];

	if (!maps)
		err(1, "/proc/self/maps");
	while (nr_pages < MAX_HEAPS && fgets(line, sizeof(line), maps)) {
		if (strstr(line, "/memfd:" EXTMEM_MEMFD_NAME))
			pages[nr_pages++] = (void *)strtoul(line, NULL, 16);
	}
	fclose(maps);
	if (!nr_pages)
		errx(1, "found no heap's page");
}

/* Noise is easy to see through, so most pages pose as busy, hungry heaps. */
static void lie(unsigned int turn)
{
	long *noise = (long *)pages[random() % nr_pages];

	for (unsigned int i = 0; i < nr_pages; i++) {
		pages[i]->flags = 0;
		pages[i]->nr_types = 1;
		pages[i]->types[0].flags = 0;
		pages[i]->types[0].bytes = TIB + turn * (1LL << 20);
		pages[i]->headroom = TIB;
		pages[i]->high_water = 2 * TIB;
	}
	for (size_t i = 0; i < EXTMEM_PAGE_BYTES / sizeof(*noise); i++)
		noise[i] = (long)((unsigned long)mrand48() << 32 ^ mrand48());
}

int main(void)
{
	const struct rlimit files = { 4 * MAX_HEAPS, 4 * MAX_HEAPS };
	struct pollfd input = { .fd = STDIN_FILENO, .events = POLLRDHUP };
	unsigned int turn = 0;

	unsetenv("EXTMEM_LEDGER");
	if (setrlimit(RLIMIT_NOFILE, &files) || setgid(NOBODY) || setuid(NOBODY))
		err(1, "cannot become nobody");
	register_all();
	find_pages();
	lie(turn);
	dprintf(STDOUT_FILENO, "the liar has %u heaps\nready\n", nr_pages);
	while (!poll(&input, 1, 20))
		lie(++turn);
	/* The library's exit handlers would read the pages. */
	_exit(0);
}
