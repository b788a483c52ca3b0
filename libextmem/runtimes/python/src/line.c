// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/*
 * The line of script for the preload's samples. Python has no way to read a frame that is safe
 * inside malloc(), but it runs a pending call as soon as the native call has returned, when the
 * line is still the same. Only the main thread runs those.
 */
#include "driver.h"

#include <stdatomic.h>
#include <string.h>

/* How far out to look for a line of the program's own. */
#define MAX_FRAMES	12

static _Atomic(pthread_t) main_thread;

/* The main thread's own. */
static bool queued;
static PyObject *found_file;

static bool is_installed(const char *file)
{
	return *file == '<' || strstr(file, "/lib/python");
}

static PyObject *file_of(PyObject *frame)
{
	PyObject *code = (PyObject *)PyFrame_GetCode((PyFrameObject *)frame);
	PyObject *file = PyObject_GetAttrString(code, "co_filename");

	Py_DECREF(code);
	return file;
}

/* The innermost line that is not in an installed package, or else the innermost of all. */
static void find_line(struct extmem_line *line)
{
	PyObject *frame = Py_XNewRef((PyObject *)PyEval_GetFrame());
	bool is_own = false;

	for (int depth = 0; frame && frame != Py_None && !is_own && depth < MAX_FRAMES; depth++) {
		PyObject *file = file_of(frame), *back;
		const char *path = file ? PyUnicode_AsUTF8AndSize(file, NULL) : NULL;

		is_own = path && !is_installed(path);
		if (is_own || (path && !line->file)) {
			Py_XDECREF(found_file);
			found_file = Py_NewRef(file);
			*line = (struct extmem_line){ path, PyFrame_GetLineNumber((void *)frame) };
		}
		Py_XDECREF(file);
		back = path && !is_own ? PyObject_GetAttrString(frame, "f_back") : NULL;
		Py_DECREF(frame);
		frame = back;
	}
	Py_XDECREF(frame);
	PyErr_Clear();
}

/* A frame object that is made here must not start a collection, whose finalizers allocate. */
static int give_line(void *unused)
{
	int was_enabled = PyGC_Disable();

	extmem_driver_give_line(find_line);
	Py_CLEAR(found_file);
	queued = false;
	if (was_enabled)
		PyGC_Enable();
	return 0;
}

static bool locate(struct extmem_line *line)
{
	if (!pthread_equal(main_thread, pthread_self()) || !Py_IsInitialized())
		return false;
	queued = queued || !Py_AddPendingCall(give_line, NULL);
	return queued;
}

/* On the main thread. */
void line_start(void)
{
	main_thread = pthread_self();
	queued = false;
	extmem_driver_locates(locate);
}
