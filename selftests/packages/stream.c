// SPDX-License-Identifier: GPL-2.0-only
/*
 * The least that a runtime does, built against an installed library: make
 * frames that only a collection frees, and print the most MiB held at once.
 */
#include <err.h>
#include <stdio.h>
#include <extmem.h>

#define FRAMES		7200
#define FRAME_BYTES	(205 * 1024)

static void *garbage[FRAMES];
static size_t nr_garbage;

static enum extmem_answer collect(void *ctx, const struct extmem_request *request)
{
	(void)ctx;
	(void)request;
	while (nr_garbage)
		extmem_free(garbage[--nr_garbage]);
	return EXTMEM_DONE;
}

int main(void)
{
	struct extmem_heap_opts opts = { .size = sizeof(opts), .collect = collect };
	struct extmem_stats stats = { .size = sizeof(stats) };
	struct extmem_heap *heap;
	struct extmem_type *type;
	size_t most = 0;

	if (extmem_heap_create(&opts, &heap) || extmem_type(heap, "frame", NULL, &type))
		errx(1, "%s", extmem_last_error());

	for (int i = 0; i < FRAMES; i++) {
		garbage[nr_garbage++] = extmem_malloc(type, FRAME_BYTES);
		if (nr_garbage > most)
			most = nr_garbage;
		extmem_poll(heap);
	}

	extmem_stats(heap, &stats);
	printf("%zu %s\n", most * FRAME_BYTES >> 20, extmem_mode_name(stats.mode));
	extmem_heap_destroy(heap);
	return 0;
}
