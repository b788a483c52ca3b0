// SPDX-License-Identifier: GPL-2.0-only
/* Sleeps on a heap's descriptor, and prints the reason for each collection. */
#include <err.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>
#include <extmem.h>

static enum extmem_answer collect(void *ctx, const struct extmem_request *request)
{
	dprintf(STDOUT_FILENO, "%s\n", extmem_reason_name(request->reason));
	return EXTMEM_DONE;
}

int main(void)
{
	const struct extmem_heap_opts opts = { .size = sizeof(opts), .collect = collect };
	struct pollfd readable = { .events = POLLIN };
	struct extmem_heap *heap;

	if (extmem_heap_create(&opts, &heap))
		errx(1, "%s", extmem_last_error());
	readable.fd = extmem_heap_fd(heap);
	if (readable.fd < 0)
		errx(1, "the heap has no descriptor");
	dprintf(STDOUT_FILENO, "ready\n");
	while (poll(&readable, 1, -1) > 0)
		extmem_dispatch(heap);
	err(1, "poll");
}
