/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* The driver for CPython. Its state is the process's, so it is for the main interpreter. */
#ifndef EXTMEM_PYTHON_DRIVER_H
#define EXTMEM_PYTHON_DRIVER_H

#include <pyconfig.h>

/* A free-threaded Python lays its objects out differently, so each version needs its own build. */
#ifdef Py_GIL_DISABLED
#define FREE_THREADED	1
#else
#define FREE_THREADED	0
#define Py_LIMITED_API	0x030b0000
#endif
#define PY_SSIZE_T_CLEAN

#include <Python.h>

#include <stdatomic.h>

#include <extmem/script.h>

#ifndef Py_BEGIN_CRITICAL_SECTION
#define Py_BEGIN_CRITICAL_SECTION(...)	{
#define Py_END_CRITICAL_SECTION()		}
#endif

#if !FREE_THREADED
/* The C API documents these, and the stable ABI leaves them out. They are NULL if absent. */
#define OPTIONAL	__attribute__((weak, visibility("default")))

typedef int (*trace_function)(PyObject *object, PyFrameObject *frame, int what, PyObject *arg);

struct arena_allocator {	/* PyObjectArenaAllocator */
	void *ctx;
	void *(*alloc)(void *ctx, size_t size);
	void (*free)(void *ctx, void *arena, size_t size);
};

OPTIONAL void PyObject_GetArenaAllocator(struct arena_allocator *allocator);
OPTIONAL void PyObject_SetArenaAllocator(struct arena_allocator *allocator);
OPTIONAL void PyEval_SetTrace(trace_function function, PyObject *object);
OPTIONAL void PyEval_SetProfile(trace_function function, PyObject *object);
PyThreadState *PyInterpreterState_ThreadHead(PyInterpreterState *interpreter) OPTIONAL;
PyThreadState *PyThreadState_Next(PyThreadState *state) OPTIONAL;
OPTIONAL int PySys_Audit(const char *event, const char *format, ...);
#endif

/* driver.c */
extern struct extmem_runtime *_Atomic driver_runtime;	/* this copy's; NULL while it is deferred */
bool driver_fits(void);
struct extmem_runtime *driver_start(void);
EXTMEM_API void extmem_python_start(void);

/* gil.c */
PyGILState_STATE gil_take(void);
void gil_release(PyGILState_STATE gil);
bool add_pending_call(int (*function)(void *unused));

/* line.c */
void line_start(void);

/* threads.c; with the GIL, or with a thread state where there is none */
void threads_start(void);
void threads_reach(enum extmem_reach why);
void threads_forked(void);
bool threads_is_main(void);
bool threads_wait_is_over(void);

/* workers.c; likewise */
bool workers_call(PyObject *frame, void (*function)(void));
void workers_forked(void);

/* parallel.c, for a free-threaded Python; likewise */
pid_t *parallel_threads(size_t *count, size_t *nr_listed);
bool parallel_has_more(size_t count);
pid_t parallel_enlist(void);
void parallel_forked(void);

/* Calls a function of the module sys, with no argument. */
static inline PyObject *call_sys(const char *name)
{
	PyObject *function = PySys_GetObject(name);

	return function ? PyObject_CallNoArgs(function) : NULL;
}

/* Takes over a call's result. An error is dropped, and gives 0 or -1. */
static inline long as_long(PyObject *number)
{
	long value = number ? PyLong_AsLong(number) : 0;

	Py_XDECREF(number);
	PyErr_Clear();
	return value;
}

/* Drops a call's result or its error, and returns whether it succeeded. */
static inline bool succeeded(PyObject *result)
{
	if (!result)
		PyErr_Clear();
	Py_XDECREF(result);
	return result;
}

#endif /* EXTMEM_PYTHON_DRIVER_H */
