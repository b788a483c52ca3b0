// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
#include <stdio.h>
#include <extmem.h>

static struct extmem_charge garbage[7200];	/* one in each dead wrapper */
static int dead;

static enum extmem_answer collect(void *ctx, const struct extmem_request *request)
{
	while (dead)
		extmem_release(&garbage[--dead]);	/* in each finalizer */
	return EXTMEM_DONE;
}

int main(void)
{
	struct extmem_heap_opts opts = { .size = sizeof(opts), .collect = collect };
	struct extmem_stats stats = { .size = sizeof(stats) };
	struct extmem_heap *heap;
	struct extmem_type *frame;

	if (extmem_heap_create(&opts, &heap) || extmem_type(heap, "frame", NULL, &frame))
		return fprintf(stderr, "%s\n", extmem_last_error()), 1;
	for (int i = 0; i < 7200; i++) {
		extmem_set(&garbage[dead++], frame, 205 * 1024);	/* never collects */
		if (extmem_pending(heap))
			extmem_poll(heap);				/* a safe point */
	}
	extmem_stats(heap, &stats);
	printf("peak %d MiB, %s\n", (int)(stats.peak_bytes >> 20), extmem_mode_name(stats.mode));
}
