// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/*
 * Running the cycle collector, from set_size() or from a thread of our own.
 *
 * Only a thread can answer for an interpreter that is asleep, or busy in code that
 * makes no call to us: Py_AddPendingCall() runs in neither. A thread holds the heap
 * only for a safe point, so any other may charge with or without the GIL.
 */
#include "adapter.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/eventfd.h>

#define YOUNG_GENERATION	1
#define OLDEST_GENERATION	2

/* All under the GIL. */
static PyObject *gc_collect, *pressure_callbacks;
static struct extmem_watch *watch;
static bool serving;
static pthread_t server;	/* the thread that is serving */

static struct helper {
	pthread_t thread;
	int heap_fd, stop_fd;
	bool stop;
} *helper;

static void announce(const struct extmem_request *request)
{
	const char *level = request->level == EXTMEM_CRITICAL ? "critical" : "moderate";
	PyObject *callbacks = PySequence_Tuple(pressure_callbacks);

	for (Py_ssize_t i = 0; callbacks && i < PyTuple_Size(callbacks); i++) {
		PyObject *callback = PyTuple_GetItem(callbacks, i);
		PyObject *result = PyObject_CallFunction(callback, "ss",
							 extmem_reason_name(request->reason),
							 level);

		if (!result)
			PyErr_WriteUnraisable(callback);
		Py_XDECREF(result);
	}
	Py_XDECREF(callbacks);
	PyErr_Clear();
}

/* Inside another collection gc.collect() does nothing, and only a planted cycle tells. */
static bool run_collector(enum extmem_kind kind)
{
	PyObject *found, *cycle = PyList_New(0);
	bool ran;

	if (cycle)
		PyList_Append(cycle, cycle);
	Py_XDECREF(cycle);
	PyErr_Clear();
	found = PyObject_CallFunction(gc_collect, "i",
				      kind == EXTMEM_FULL ? OLDEST_GENERATION : YOUNG_GENERATION);
	ran = !found || PyObject_IsTrue(found);
	Py_XDECREF(found);
	PyErr_Clear();
	return ran;
}

static enum extmem_answer collect(void *ctx, const struct extmem_request *request)
{
	if (request->kind == EXTMEM_FULL && request->reason >= EXTMEM_REASON_CEILING &&
	    !request->resumed)
		announce(request);
	if (!PyGC_IsEnabled() && request->level != EXTMEM_CRITICAL)
		return EXTMEM_DECLINED;
	if (!run_collector(request->kind))
		return EXTMEM_MORE;
	extmem_watch_collected(watch);
	return EXTMEM_DONE;
}

/* A finalizer can call us, or let go of the GIL, in the middle of our own collection. */
static bool begin_safe_point(void)
{
	if (serving || PyErr_Occurred())
		return false;
	serving = true;
	server = pthread_self();
	extmem_heap_enter(python.heap);
	return true;
}

static void end_safe_point(void)
{
	extmem_heap_leave(python.heap);
	serving = false;
}

void collector_poll(void)
{
	if (!extmem_pending(python.heap) || !begin_safe_point())
		return;
	extmem_poll(python.heap);
	end_safe_point();
}

PyObject *py_reserve(PyObject *module, PyObject *size)
{
	uint64_t bytes;
	int err = -EAGAIN;

	if (sizes_parse(size, &bytes))
		return NULL;
	if (begin_safe_point()) {
		err = extmem_reserve(python.heap, bytes);
		end_safe_point();
	}
	return PyBool_FromLong(!err);
}

/* Returns whether the request could not be served yet. */
static bool dispatch(void)
{
	int timeout;

	if (!begin_safe_point())
		return true;
	timeout = extmem_dispatch(python.heap);
	end_safe_point();
	return !timeout;
}

static void *run_helper(void *arg)
{
	struct helper *self = arg;
	struct pollfd fds[] = { { self->heap_fd, POLLIN }, { self->stop_fd, POLLIN } };
	bool again = false, stop = false;

	pthread_setname_np(pthread_self(), "extmem");
	while (!stop) {
		PyGILState_STATE gil;

		if (again)
			usleep(1000);
		/* The program may have closed every descriptor. */
		stop = poll(fds, 2, -1) > 0 && ((fds[0].revents | fds[1].revents) & POLLNVAL);
		if (stop || fds[1].revents)
			break;
		gil = PyGILState_Ensure();
		again = !self->stop && dispatch();
		stop = self->stop;
		PyGILState_Release(gil);
	}
	return NULL;
}

PyObject *py_start_thread(PyObject *module, PyObject *unused)
{
	struct helper *new;
	sigset_t all, old;

	if (helper)
		Py_RETURN_NONE;
	new = calloc(1, sizeof(*new));
	if (!new)
		return PyErr_NoMemory();
	new->heap_fd = extmem_heap_fd(python.heap);
	new->stop_fd = eventfd(0, EFD_CLOEXEC);

	/* Without the thread, set_size() still collects. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	if (new->heap_fd >= 0 && new->stop_fd >= 0 &&
	    !pthread_create(&new->thread, NULL, run_helper, new))
		helper = new;
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	if (helper != new) {
		close(new->stop_fd);
		free(new);
	}
	Py_RETURN_NONE;
}

static void free_helper(struct helper *old)
{
	close(old->stop_fd);
	free(old);
}

/*
 * Before exit, when taking the GIL would be fatal, and before fork(), which warns
 * of threads. One that is in a finalizer could be waiting for our caller, and is left.
 */
PyObject *py_stop_thread(PyObject *module, PyObject *unused)
{
	struct helper *old = helper;
	PyThreadState *state;

	if (!old || (serving && pthread_equal(server, old->thread)))
		Py_RETURN_NONE;
	helper = NULL;
	old->stop = true;
	if (eventfd_write(old->stop_fd, 1))
		Py_RETURN_NONE;
	state = PyEval_SaveThread();
	pthread_join(old->thread, NULL);
	PyEval_RestoreThread(state);
	free_helper(old);
	Py_RETURN_NONE;
}

PyObject *py_forked(PyObject *module, PyObject *unused)
{
	if (serving && !pthread_equal(server, pthread_self()))
		end_safe_point();
	if (helper && !pthread_equal(helper->thread, pthread_self()))
		free_helper(helper);
	helper = NULL;
	if (watch)
		extmem_watch_sample(watch);
	return py_start_thread(module, NULL);
}

/* Python's small objects are in arenas that it maps itself, so malloc() holds no managed bytes. */
PyObject *py_watch(PyObject *module, PyObject *unused)
{
	const struct extmem_watch_opts opts = { sizeof(opts), .flags = EXTMEM_WATCH_THREAD };

	errno = watch ? 0 : -extmem_watch_create(python.heap, &opts, &watch);
	if (errno)
		return PyErr_SetFromErrno(PyExc_OSError);
	Py_RETURN_NONE;
}

int collector_init(PyObject *module)
{
	const struct extmem_heap_opts opts = {
		.size = sizeof(opts),
		.name = "python",
		.collect = collect,
		.flags = EXTMEM_HEAP_YOUNG,
	};
	PyObject *gc = PyImport_ImportModule("gc");

	gc_collect = gc ? PyObject_GetAttrString(gc, "collect") : NULL;
	Py_XDECREF(gc);
	pressure_callbacks = gc_collect ? PyList_New(0) : NULL;
	if (PyModule_AddObjectRef(module, "pressure_callbacks", pressure_callbacks))
		return -1;
	if (!python.heap && extmem_heap_create(&opts, &python.heap)) {
		PyErr_Format(PyExc_ImportError, "extmem: %s", extmem_last_error());
		return -1;
	}
	extmem_heap_leave(python.heap);
	return 0;
}
