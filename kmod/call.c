// SPDX-License-Identifier: GPL-2.0-only
/*
 * Work under extmem_lock on behalf of a process. The process never takes the lock
 * itself: its cgroup could throttle it there, and everybody else would have to wait.
 */
#include <linux/completion.h>
#include <linux/cred.h>
#include <linux/delay.h>
#include <linux/ktime.h>
#include <linux/workqueue.h>

#include "call.h"
#include "group.h"

/* The caller does not pay for our time, so a read this long is followed by as long a rest. */
#define LONG_READ_US	500

struct call {
	struct work_struct work;
	struct completion done;
	enum extmem_lane lane;
	const struct cred *cred;
	long (*function)(void *arg);
	void *arg;
	long result;
};

static struct workqueue_struct *lanes[__EXTMEM_LANE_COUNT];

static void run_call(struct work_struct *work)
{
	struct call *call = container_of(work, struct call, work);
	const struct cred *own = override_creds(call->cred);
	bool reads = call->lane == EXTMEM_LANE_READ;
	ktime_t start;
	s64 spent_us;

	mutex_lock(&extmem_lock);
	start = ktime_get();
	call->result = call->function(call->arg);
	spent_us = ktime_us_delta(ktime_get(), start);
	mutex_unlock(&extmem_lock);
	revert_creds(own);
	complete(&call->done);

	if (reads && spent_us >= LONG_READ_US)
		fsleep(spent_us);
}

/* Runs @function under the lock, with the caller's credentials, and returns its result. */
long extmem_call(enum extmem_lane lane, long (*function)(void *arg), void *arg)
{
	struct call call = {
		.lane = lane,
		.cred = current_cred(),
		.function = function,
		.arg = arg,
	};

	init_completion(&call.done);
	INIT_WORK_ONSTACK(&call.work, run_call);
	queue_work(lanes[lane], &call.work);
	wait_for_completion(&call.done);
	destroy_work_on_stack(&call.work);
	return call.result;
}

int extmem_call_init(void)
{
	/* Whoever holds the lock holds up the sampler, and so needs its priority. */
	const unsigned int flags = WQ_HIGHPRI | WQ_MEM_RECLAIM;

	lanes[EXTMEM_LANE_CHANGE] = alloc_ordered_workqueue("extmem_change", flags);
	if (!lanes[EXTMEM_LANE_CHANGE])
		return -ENOMEM;
	lanes[EXTMEM_LANE_READ] = alloc_ordered_workqueue("extmem_read", flags);
	if (!lanes[EXTMEM_LANE_READ]) {
		destroy_workqueue(lanes[EXTMEM_LANE_CHANGE]);
		return -ENOMEM;
	}
	return 0;
}

void extmem_call_exit(void)
{
	destroy_workqueue(lanes[EXTMEM_LANE_READ]);
	destroy_workqueue(lanes[EXTMEM_LANE_CHANGE]);
}
