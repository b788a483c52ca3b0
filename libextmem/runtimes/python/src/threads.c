// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/*
 * Getting the thread that is allocating to a safe point. Python's own collector would run
 * there, and a finalizer may work nowhere else: sqlite3 and tkinter are bound to a thread.
 *
 * The main thread runs pending calls, but not while it is blocked. When a limit is near, a
 * signal interrupts it; Python runs our handler and goes back to waiting.
 */
#include "driver.h"

#include <signal.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

/* It is ignored by default, and few programs claim it. */
#define WAKE_SIGNAL	SIGURG
/* Of several threads that are allocating, the first to get the GIL answers. */
#define MAX_CHOSEN	16
/* Longer than the service thread leaves between two attempts. */
#define WAIT_MS		250

/* A pthread_t, which is safe to ask about only under the GIL; without a GIL, the kernel's id. */
typedef uintptr_t thread_id;

/* Where threads run at once, a race can only make one answer twice, or be asked again. */
static _Atomic thread_id main_id, chosen[MAX_CHOSEN];
static atomic_uint nr_chosen;
static atomic_bool knows_main, queued;
static atomic_llong wait_until_ms;

/* The main thread writes these before it sets @knows_main or @handler. */
static pthread_t main_thread;
static PyObject *signal_module, *_Atomic handler;
static struct sigaction pythons_action;

bool threads_is_main(void)
{
	return knows_main && pthread_equal(main_thread, pthread_self());
}

static thread_id own_id(void)
{
	return FREE_THREADED ? (thread_id)parallel_enlist() : (thread_id)pthread_self();
}

static void become_main(void)
{
	main_thread = pthread_self();
	main_id = own_id();
}

static bool is_chosen(thread_id thread)
{
	for (unsigned int i = 0; i < nr_chosen && i < MAX_CHOSEN; i++)
		if (chosen[i] == thread)
			return true;
	return false;
}

/* Another thread may have answered since this one was chosen. */
static void answer(void)
{
	if (is_chosen(own_id()) && !PyErr_Occurred()) {
		nr_chosen = 0;
		extmem_runtime_dispatch(driver_runtime);
	}
}

/* Python keeps our handler, but the kernel does not: it is installed only for each wake. */
static void leave_signal_alone(void)
{
	struct sigaction now;

	if (!sigaction(WAKE_SIGNAL, NULL, &now) && now.sa_handler == pythons_action.sa_handler)
		signal(WAKE_SIGNAL, SIG_DFL);
}

static PyObject *on_signal(PyObject *self, PyObject *args)
{
	leave_signal_alone();
	answer();
	Py_RETURN_NONE;
}

/* Only the main thread can do this. Importing _signal would take SIGINT from an embedder. */
static void claim_signal(void)
{
	static PyMethodDef definition = { "extmem_wake", on_signal, METH_VARARGS };
	PyObject *function, *old;

	signal_module = Py_XNewRef(PyDict_GetItemString(PyImport_GetModuleDict(), "_signal"));
	if (!signal_module || sigaction(WAKE_SIGNAL, NULL, &pythons_action) ||
	    pythons_action.sa_handler != SIG_DFL)
		return;
	function = PyCFunction_New(&definition, NULL);
	old = function ? PyObject_CallMethod(signal_module, "signal", "iO", WAKE_SIGNAL, function) :
			 NULL;
	if (old && !sigaction(WAKE_SIGNAL, NULL, &pythons_action))
		leave_signal_alone();
	handler = function;
	Py_XDECREF(old);
	/* Another signal's handler may have raised, and that is the program's to see. */
	if (!old && PyErr_ExceptionMatches(PyExc_OSError))
		PyErr_Clear();
}

static bool is_off(void)
{
	struct extmem_stats stats = { .size = sizeof(stats) };

	return driver_runtime && !extmem_stats(extmem_runtime_heap(driver_runtime), &stats) &&
	       stats.mode == EXTMEM_MODE_OFF;
}

static int on_main_thread(void *unused)
{
	queued = false;
	if (!knows_main) {
		become_main();
		knows_main = true;
		line_start();
		if (!is_off())
			claim_signal();
	}
	answer();
	return PyErr_Occurred() ? -1 : 0;
}

static void call_main_thread(void)
{
	if (!atomic_exchange(&queued, true) && !add_pending_call(on_main_thread))
		queued = false;
}

static void wake_main_thread(void)
{
	PyObject *current = handler ? PyObject_CallMethod(signal_module, "getsignal", "i",
							  WAKE_SIGNAL) : NULL;
	struct sigaction now;

	if (current && current == handler && !sigaction(WAKE_SIGNAL, NULL, &now) &&
	    (now.sa_handler == SIG_DFL || now.sa_handler == pythons_action.sa_handler) &&
	    extmem_thread_is_wakeable(main_thread, WAKE_SIGNAL) &&
	    !sigaction(WAKE_SIGNAL, &pythons_action, NULL))
		pthread_kill(main_thread, WAKE_SIGNAL);
	Py_XDECREF(current);
}

/* The main thread may have fallen asleep, and must not answer for a worker when it wakes. */
static void add_chosen(thread_id worker)
{
	if (is_chosen(main_id))
		nr_chosen = 0;
	if (!is_chosen(worker))
		chosen[nr_chosen++ % MAX_CHOSEN] = worker;
}

static long long now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

/* Without a GIL every thread gets the events, until a chosen one has or nobody is wanted. */
bool threads_wait_is_over(void)
{
	struct extmem_heap *heap = extmem_runtime_heap(driver_runtime);

	return is_chosen(own_id()) || now_ms() > wait_until_ms ||
	       (!extmem_pending(heap) && extmem_heap_timeout(heap));
}

static bool call_workers(PyObject *frame)
{
	wait_until_ms = now_ms() + WAIT_MS;
	return workers_call(frame, answer);
}

static void choose(thread_id thread, PyObject *frame, enum extmem_reach why)
{
	if (thread != main_id) {
		if (call_workers(frame)) {
			add_chosen(thread);
			return;
		}
		extmem_driver_lacks();
		if (why != EXTMEM_REACH_URGENT)
			return;
	}
	chosen[0] = main_id;
	nr_chosen = 1;
	call_main_thread();
	if (why == EXTMEM_REACH_URGENT)
		wake_main_thread();
}

static void choose_main_if_overdue(enum extmem_reach why)
{
	if (why == EXTMEM_REACH_URGENT && extmem_runtime_is_overdue(driver_runtime))
		choose(main_id, NULL, why);
}

#if FREE_THREADED
/* Another thread's frame is not safe to look at, or to hold, while that thread runs. */
static void choose_allocator(enum extmem_reach why)
{
	bool is_found, has_called = now_ms() < wait_until_ms;
	size_t count, nr_listed;
	pid_t *tids = parallel_threads(&count, &nr_listed);
	int index;

	if (!tids) {
		choose(main_id, NULL, why);
		return;
	}
	index = extmem_runtime_allocator_by_id(driver_runtime, tids, count, why);
	is_found = index >= 0 && extmem_runtime_also_allocates(driver_runtime, index);
	/* Strangers that are running enlist at their next event, in time for the next attempt. */
	if (!is_found && parallel_has_more(nr_listed) && call_workers(NULL) && !has_called) {
		free(tids);
		return;
	}
	for (int i = 0; index >= 0 && i < (int)count; i++)
		if (i != index && extmem_runtime_also_allocates(driver_runtime, i) &&
		    (thread_id)tids[i] != main_id)
			choose(tids[i], NULL, EXTMEM_REACH_DISPATCH);
	if (index >= 0)
		choose(tids[index], NULL, why);
	else
		choose_main_if_overdue(why);
	free(tids);
}
#else
/* Besides the main thread and the caller. */
static bool has_workers(void)
{
	PyThreadState *state;
	int count = 0;

	if (!PyInterpreterState_ThreadHead || !PyThreadState_Next)
		return true;
	state = PyInterpreterState_ThreadHead(PyInterpreterState_Get());
	for (; state && count < 3; state = PyThreadState_Next(state))
		count++;
	return count == 3;
}

/* A thread that has a frame cannot end while we have the GIL. */
static void choose_among(PyObject *frames, enum extmem_reach why)
{
	size_t count = 0, most = PyDict_Size(frames);
	pthread_t *threads = calloc(most + 1, sizeof(*threads));
	PyObject *ident, *frame, *its_frame = NULL;
	Py_ssize_t at = 0;
	int index;

	if (!threads)
		return;
	while (PyDict_Next(frames, &at, &ident, NULL))
		threads[count++] = (pthread_t)PyLong_AsUnsignedLong(ident);
	index = extmem_runtime_allocator(driver_runtime, threads, count, why);
	at = 0;
	for (int i = 0; index >= 0 && PyDict_Next(frames, &at, NULL, &frame); i++) {
		if (i == index)
			its_frame = frame;
		else if (extmem_runtime_also_allocates(driver_runtime, i) &&
			 (thread_id)threads[i] != main_id)
			choose((thread_id)threads[i], frame, EXTMEM_REACH_DISPATCH);
	}
	if (index >= 0)
		choose((thread_id)threads[index], its_frame, why);
	else
		choose_main_if_overdue(why);
	free(threads);
}

/* What this allocates must not start a collection here. */
static void choose_allocator(enum extmem_reach why)
{
	int was_enabled = PyGC_Disable();
	PyObject *frames;

	if (!has_workers()) {
		choose(main_id, NULL, why);
	} else {
		frames = call_sys("_current_frames");
		if (frames)
			choose_among(frames, why);
		Py_XDECREF(frames);
	}
	if (was_enabled)
		PyGC_Enable();
}
#endif

/* On the service thread. */
void threads_reach(enum extmem_reach why)
{
	/* A thread that has imported us cannot say which one is the main thread. */
	if (!knows_main)
		call_main_thread();
	choose_allocator(why);
	PyErr_Clear();
}

void threads_start(void)
{
	handler = NULL;
	knows_main = false;
	nr_chosen = 0;
	queued = false;
	call_main_thread();
}

void threads_forked(void)
{
	parallel_forked();
	workers_forked();
	become_main();
	nr_chosen = 0;
	line_start();
}
