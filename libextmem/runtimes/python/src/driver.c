// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/* Running CPython's cycle collector, and following the interpreter through fork and exit. */
#include "driver.h"

#include <string.h>

#define OLDEST_GENERATION	2
#define YOUNGEST_IN_A_ROW	2

struct extmem_runtime *_Atomic driver_runtime;
static PyObject *gc_module;
static atomic_bool started;	/* and the interpreter has not begun to exit */
static atomic_long fork_depth;	/* of the call of fork() that we are waiting to return from */

static long call_gc(const char *name)
{
	return as_long(PyObject_CallMethod(gc_module, name, NULL));
}

/* A threshold of 0 stops it too, and one who debugs the collector wants to see only its own. */
static bool collector_is_stopped(void)
{
	PyObject *thresholds = PyObject_CallMethod(gc_module, "get_threshold", NULL);
	long threshold = as_long(thresholds ? PySequence_GetItem(thresholds, 0) : NULL);

	Py_XDECREF(thresholds);
	return !PyGC_IsEnabled() || !threshold || call_gc("get_debug");
}

static long count_collections(void)
{
	PyObject *stats = PyObject_CallMethod(gc_module, "get_stats", NULL);
	long count = 0;

	for (Py_ssize_t i = 0; stats && i < PyList_Size(stats); i++)
		count += as_long(PyMapping_GetItemString(PyList_GetItem(stats, i), "collections"));
	Py_XDECREF(stats);
	PyErr_Clear();
	return count;
}

/*
 * What survives a collection of generation 1 is old, and the object that the program is
 * working on always does. So most young collections take only generation 0.
 */
static int generation_for(const struct extmem_request *request)
{
	static unsigned int in_a_row;

	if (FREE_THREADED)
		return OLDEST_GENERATION;
	if (request->kind == EXTMEM_YOUNG && request->level == EXTMEM_MODERATE &&
	    in_a_row++ < YOUNGEST_IN_A_ROW)
		return 0;
	in_a_row = 0;
	return request->kind == EXTMEM_FULL ? OLDEST_GENERATION : 1;
}

static enum extmem_answer collect(void *ctx, const struct extmem_request *request)
{
	long found, before;

	if (!extmem_may_override(request) && collector_is_stopped())
		return EXTMEM_DECLINED;
	before = count_collections();
	found = as_long(PyObject_CallMethod(gc_module, "collect", "i", generation_for(request)));
	/* Inside another collection gc.collect() does nothing. */
	if (!found && count_collections() == before)
		return EXTMEM_MORE;
	extmem_runtime_found(driver_runtime, found);
	if (FREE_THREADED)
		extmem_collected(extmem_runtime_heap(driver_runtime), EXTMEM_FULL);
	return EXTMEM_DONE;
}

#if FREE_THREADED
/* Its objects are in mimalloc's heaps, of which Python gives no figure. */
static void count_arenas(void)
{
}
#else
static struct arena_allocator arenas;
static int64_t arena_bytes;

/* Small objects are in arenas. Large ones come from malloc(), and count as unreported. */
static void *alloc_arena(void *ctx, size_t size)
{
	void *arena = arenas.alloc(arenas.ctx, size);

	__atomic_add_fetch(&arena_bytes, arena ? size : 0, __ATOMIC_RELAXED);
	return arena;
}

static void free_arena(void *ctx, void *arena, size_t size)
{
	__atomic_sub_fetch(&arena_bytes, size, __ATOMIC_RELAXED);
	arenas.free(arenas.ctx, arena, size);
}

static uint64_t managed(void *ctx)
{
	int64_t bytes = __atomic_load_n(&arena_bytes, __ATOMIC_RELAXED);

	return bytes > 0 ? bytes : 0;
}

static void count_arenas(void)
{
	if (arenas.alloc)
		return;
	if (!PyObject_GetArenaAllocator || !PyObject_SetArenaAllocator) {
		extmem_driver_lacks();
		return;
	}
	PyObject_GetArenaAllocator(&arenas);
	PyObject_SetArenaAllocator(&(struct arena_allocator){ NULL, alloc_arena, free_arena });
}
#endif

/* The program may have cleared the exit handler that would have ended this thread. */
static void reach(void *ctx, enum extmem_reach why)
{
	PyGILState_STATE gil;

	if (!Py_IsInitialized())
		return;
	gil = gil_take();
	if (started && driver_runtime)
		threads_reach(why);
	gil_release(gil);
}

static void pause_thread(void)
{
	PyThreadState *state = PyEval_SaveThread();

	extmem_runtime_pause(driver_runtime);
	PyEval_RestoreThread(state);
}

/* It waits for a pause that another thread has begun, and that waits for reach(). */
static void resume_thread(void)
{
	PyThreadState *state = PyEval_SaveThread();

	if (started)
		extmem_runtime_resume(driver_runtime);
	PyEval_RestoreThread(state);
}

static PyObject *at_exit(PyObject *self, PyObject *unused)
{
	started = false;
	pause_thread();
	Py_RETURN_NONE;
}

static long stack_depth(void)
{
	PyObject *frame = Py_XNewRef((PyObject *)PyEval_GetFrame());
	long depth = 0;

	for (; frame && frame != Py_None; depth++) {
		PyObject *back = PyObject_GetAttrString(frame, "f_back");

		Py_DECREF(frame);
		frame = back;
	}
	Py_XDECREF(frame);
	PyErr_Clear();
	return depth;
}

/* Python warns of a fork() in a process that has threads, and counts them after its hooks. */
static PyObject *before_fork(PyObject *self, PyObject *unused)
{
	pause_thread();
	Py_RETURN_NONE;
}

/* A pending call can also run inside somebody else's hook, which is a frame deeper. */
static int resume_after_fork(void *unused)
{
	if (stack_depth() > fork_depth && !Py_AddPendingCall(resume_after_fork, NULL))
		return 0;
	fork_depth = -1;
	resume_thread();
	return 0;
}

static PyObject *after_fork_in_parent(PyObject *self, PyObject *unused)
{
	bool queued = fork_depth >= 0;

	/* Any other thread's fork() warns anyway, and the main thread may never run the call. */
	if (Py_Version >= 0x030c0000 && threads_is_main()) {
		fork_depth = stack_depth();
		if (queued || !Py_AddPendingCall(resume_after_fork, NULL))
			Py_RETURN_NONE;
		fork_depth = -1;
	}
	resume_thread();
	Py_RETURN_NONE;
}

static PyObject *after_fork_in_child(PyObject *self, PyObject *unused)
{
	threads_forked();
	if (started)
		extmem_runtime_resume(driver_runtime);
	Py_RETURN_NONE;
}

/* The module "posix", since "os" may not have been imported yet. */
static bool register_hooks(void)
{
	static PyMethodDef exit_hook = { "extmem_exit", at_exit, METH_NOARGS }, fork_hooks[] = {
		{ "before", before_fork, METH_NOARGS },
		{ "after_in_parent", after_fork_in_parent, METH_NOARGS },
		{ "after_in_child", after_fork_in_child, METH_NOARGS },
	};
	PyObject *atexit = PyImport_ImportModule("atexit");
	PyObject *posix = atexit ? PyImport_ImportModule("posix") : NULL;
	PyObject *at_fork = posix ? PyObject_GetAttrString(posix, "register_at_fork") : NULL;
	PyObject *none = PyTuple_New(0), *hooks = Py_BuildValue("{sNsNsN}",
		fork_hooks[0].ml_name, PyCFunction_New(&fork_hooks[0], NULL),
		fork_hooks[1].ml_name, PyCFunction_New(&fork_hooks[1], NULL),
		fork_hooks[2].ml_name, PyCFunction_New(&fork_hooks[2], NULL));
	bool done = at_fork && none && hooks && succeeded(PyObject_Call(at_fork, none, hooks)) &&
		    succeeded(PyObject_CallMethod(atexit, "register", "N",
						  PyCFunction_New(&exit_hook, NULL)));

	Py_XDECREF(hooks);
	Py_XDECREF(none);
	Py_XDECREF(at_fork);
	Py_XDECREF(posix);
	Py_XDECREF(atexit);
	return done;
}

static const struct extmem_driver driver = {
	.size = sizeof(driver),
	.name = "python",
	.abilities = EXTMEM_CAN_BUSY | EXTMEM_CAN_ASLEEP | EXTMEM_CAN_THREADS | EXTMEM_CAN_FORK |
		     (FREE_THREADED ? 0 : EXTMEM_CAN_YOUNG),
	.flags = EXTMEM_DRIVER_SHARED | EXTMEM_DRIVER_MAPPED | EXTMEM_DRIVER_MANAGED_ANYWHERE |
		 EXTMEM_DRIVER_STANDS_IN,
	.reach = reach,
	.collect = collect,
#if !FREE_THREADED
	.managed = managed,
#endif
};

/* All that does not need the runtime. An embedder may start the interpreter more than once. */
static bool hook_interpreter(void)
{
	gc_module = PyImport_ImportModule("gc");
	if (!gc_module)
		return false;
	count_arenas();
	fork_depth = -1;
	threads_start();
	started = register_hooks();
	PyErr_Clear();
	if (started) {
		extmem_runtime_resume(driver_runtime);
	} else {
		extmem_driver_lacks();
		pause_thread();
	}
	return true;
}

/* Whether this build is for the running Python. No object may be touched before that is known. */
bool driver_fits(void)
{
	if (!strstr(Py_GetVersion(), "free-threading"))
		return !FREE_THREADED;
	return FREE_THREADED && Py_Version >> 16 == PY_VERSION_HEX >> 16;
}

static int create_runtime(void)
{
	struct extmem_runtime *runtime = NULL;
	int err = extmem_runtime_create(&driver, NULL, NULL, &runtime);

	driver_runtime = runtime;
	return err;
}

/* Returns the interpreter's runtime, which the preload's copy of this driver may have made. */
struct extmem_runtime *driver_start(void)
{
	struct extmem_runtime *found = extmem_runtime_find(driver.name);

	if (found && (found != driver_runtime || started))
		return found;
	if (!found && create_runtime()) {
		PyErr_Format(PyExc_ImportError, "extmem: %s", extmem_last_error());
		return NULL;
	}
	return started || hook_interpreter() ? driver_runtime : NULL;
}

static void start_watching(void)
{
	PyGILState_STATE gil;

	if (!Py_IsInitialized())
		return;
	gil = gil_take();
	Py_BEGIN_CRITICAL_SECTION(gc_module);
	if (started && !driver_runtime && !create_runtime())
		extmem_runtime_watch(driver_runtime);
	Py_END_CRITICAL_SECTION();
	gil_release(gil);
}

/* For a program that has not asked for extmem itself: the preload's, or a watched one's child. */
void extmem_python_start(void)
{
	struct extmem_runtime *found;

	if (!driver_fits())
		return;
	found = extmem_runtime_find(driver.name);
	if (found)
		extmem_runtime_watch(found);
	else if (hook_interpreter() && started)
		extmem_driver_defer(start_watching);
	PyErr_Clear();
}
