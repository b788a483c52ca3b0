// SPDX-License-Identifier: GPL-2.0-only
/* A binding with a heap of its own, which links libextmem.so. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <extmem.h>

static struct extmem_charge charge;
char *taken;

static enum extmem_answer collect(void *ctx, const struct extmem_request *request)
{
	return EXTMEM_DONE;
}

int take(int bytes)
{
	const struct extmem_heap_opts opts = { .size = sizeof(opts), .collect = collect };
	struct extmem_heap *heap;
	struct extmem_type *type;
	int err = extmem_heap_create(&opts, &heap) ?: extmem_type(heap, "pixels", NULL, &type);

	if (err)
		return err;
	taken = malloc(bytes);
	if (!taken)
		return -ENOMEM;
	err = extmem_set(&charge, type, bytes);
	memset(taken, 1, bytes);
	return err < 0 ? err : 0;
}
