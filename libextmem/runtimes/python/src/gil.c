// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/*
 * Getting the GIL for the service thread.
 *
 * A thread that has waited for the switch interval asks the holder to let go, and then queues
 * again behind any other waiter, which gets the GIL in its place. So beside a busy worker and
 * a main thread that polls, we could lose every round while the worker filled the memory.
 * The main thread therefore steps out of the queue until we have had our turn.
 */
#include "driver.h"

#include <stdatomic.h>
#include <time.h>

#define NAP_NS		100000
#define MAX_NAPS	64

static atomic_bool waiting, queued;

static int step_aside(void *unused);

static void call_main_thread(void)
{
	if (!atomic_exchange(&queued, true) && Py_AddPendingCall(step_aside, NULL))
		queued = false;
}

static int step_aside(void *unused)
{
	PyThreadState *state;

	queued = false;
	if (!waiting)
		return 0;
	state = PyEval_SaveThread();
	for (int naps = 0; waiting && naps < MAX_NAPS; naps++)
		nanosleep(&(struct timespec){ .tv_nsec = NAP_NS }, NULL);
	PyEval_RestoreThread(state);
	if (waiting)
		call_main_thread();
	return 0;
}

PyGILState_STATE gil_take(void)
{
	PyGILState_STATE gil;

	waiting = true;
	call_main_thread();
	gil = PyGILState_Ensure();
	waiting = false;
	return gil;
}
