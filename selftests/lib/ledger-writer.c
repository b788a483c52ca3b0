// SPDX-License-Identifier: GPL-2.0-only
/* usage: ledger-writer [idle | clean | valve | violation | fork] */
#include "runtime.h"

static void conservative(void *ctx)
{
	runtime_finalize(ctx);
}

int main(int argc, char **argv)
{
	const char *what = argc > 1 ? argv[1] : "idle";

	if (!strcmp(what, "idle"))
		return chdir("/");
	rt.opts.conservative = conservative;
	runtime_start(&rt);
	make_garbage(5 * MiB);
	if (!strcmp(what, "valve") && make_garbage(65 * MiB) == EXTMEM_OVERDUE)
		extmem_valve(rt.heap);
	if (!strcmp(what, "violation"))
		extmem_allow(rt.heap);
	extmem_poll(rt.heap);
	if (!strcmp(what, "fork") && fork())
		wait(NULL);
	return 0;
}
