// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/* The driver for Go. The package in extmem/ makes the calls that only Go can. */
#include <errno.h>
#include <sys/prctl.h>

#include <extmem/vm.h>

static int (*collect_in_go)(int may_override, int give_back);
static uint64_t (*count_in_go)(void);

static enum extmem_answer collect(const struct extmem_request *request)
{
	bool give_back = request->reason >= EXTMEM_REASON_CEILING &&
			 request->reason != EXTMEM_REASON_BUDGET;

	return collect_in_go(extmem_may_override(request), give_back) ? EXTMEM_DONE :
									EXTMEM_DECLINED;
}

/* Go may start threads of its own from ours, and they would inherit its name. */
static bool is_ready(void)
{
	prctl(PR_SET_NAME, program_invocation_short_name);
	/* Go answers no call until every init() has returned. */
	count_in_go();
	return true;
}

/* Go shares one file with the program's C, but never takes its heap from malloc(). */
static enum extmem_owner owner(bool in_vm, enum extmem_allocation how)
{
	return how == EXTMEM_BY_RESERVING ? EXTMEM_FOR_VM : EXTMEM_FOR_PROGRAM;
}

EXTMEM_API void extmem_go_start(typeof(collect_in_go) collector, uint64_t (*collections)(void))
{
	const struct extmem_vm vm = {
		.size = sizeof(vm),
		.name = "go",
		.is_ready = is_ready,
		.collect = collect,
		.collections = collections,
		.owner = owner,
	};

	/* A process can load two libraries that are written in Go. The first has the driver. */
	if (!__sync_bool_compare_and_swap(&collect_in_go, NULL, collector))
		return;
	count_in_go = collections;
	extmem_vm_start(&vm);
}
