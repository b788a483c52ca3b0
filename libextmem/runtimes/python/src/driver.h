/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* The driver for CPython. Its state is the process's, so it is for the main interpreter. */
#ifndef EXTMEM_PYTHON_DRIVER_H
#define EXTMEM_PYTHON_DRIVER_H

#define Py_LIMITED_API	0x030b0000
#define PY_SSIZE_T_CLEAN

#include <Python.h>

#include <extmem/script.h>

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

/* driver.c */
extern struct extmem_runtime *driver_runtime;	/* this copy's; NULL while it is deferred */
struct extmem_runtime *driver_start(void);
EXTMEM_API void extmem_python_start(void);

/* gil.c */
PyGILState_STATE gil_take(void);

/* line.c */
void line_start(void);

/* threads.c; with the GIL */
void threads_start(void);
void threads_reach(enum extmem_reach why);
void threads_forked(void);
bool threads_is_main(void);

/* workers.c; with the GIL */
bool workers_call(PyObject *frame, void (*function)(void));

/* Calls a function of the module sys, with no argument. */
static inline PyObject *call_sys(const char *name)
{
	PyObject *function = PySys_GetObject(name);

	return function ? PyObject_CallNoArgs(function) : NULL;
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
