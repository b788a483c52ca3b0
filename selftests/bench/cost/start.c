// SPDX-License-Identifier: GPL-2.0-only
/* Built with and without the library. With an argument it also makes a heap. */
#include <extmem.h>

static enum extmem_answer collect(void *ctx, const struct extmem_request *request)
{
	return EXTMEM_DONE;
}

#pragma weak extmem_heap_create

int main(int argc, char **argv)
{
	const struct extmem_heap_opts opts = { .size = sizeof(opts), .collect = collect };
	struct extmem_heap *heap;

	return argc > 1 && extmem_heap_create(&opts, &heap);
}
