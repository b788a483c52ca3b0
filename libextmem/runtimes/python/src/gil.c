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

#include <time.h>
#include <unistd.h>

#define NAP_NS		100000
#define MAX_NAPS	64
/* The service thread may never get its turn, as in a child that native code has forked. */
#define MAX_REPEATS	8

/*
 * From 3.13 a thread that finds Python's queue locked lets go of the GIL, or lets a collection
 * begin, which line.c must not do inside malloc(). So no two calls of ours overlap.
 */
bool add_pending_call(int (*function)(void *unused))
{
	static atomic_int adder;
	int pid = getpid();
	bool added;

	/* One that a fork has cut short is the parent's. */
	if (atomic_exchange(&adder, pid) == pid)
		return false;
	added = !Py_AddPendingCall(function, NULL);
	adder = 0;
	return added;
}

#if FREE_THREADED
/*
 * Here the service thread runs a little Python, and a tool of sys.monitoring hears every thread.
 * cProfile in 3.13 crashes if two call it at once. No tool hears a thread that is "tracing".
 */
PyGILState_STATE gil_take(void)
{
	PyGILState_STATE gil = PyGILState_Ensure();

	PyThreadState_EnterTracing(PyThreadState_Get());
	return gil;
}

void gil_release(PyGILState_STATE gil)
{
	PyThreadState_LeaveTracing(PyThreadState_Get());
	PyGILState_Release(gil);
}
#else
static atomic_bool waiting, queued;
static atomic_int repeats;

static int step_aside(void *unused);

static void call_main_thread(void)
{
	if (!atomic_exchange(&queued, true) && !add_pending_call(step_aside))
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
	if (waiting && repeats++ < MAX_REPEATS)
		call_main_thread();
	return 0;
}

PyGILState_STATE gil_take(void)
{
	PyGILState_STATE gil;

	repeats = 0;
	waiting = true;
	call_main_thread();
	gil = PyGILState_Ensure();
	waiting = false;
	return gil;
}

void gil_release(PyGILState_STATE gil)
{
	PyGILState_Release(gil);
}
#endif
