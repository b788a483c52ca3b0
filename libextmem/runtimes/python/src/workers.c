// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/*
 * Having a thread other than the main one make one call, between two lines of its Python.
 * There is no pending call for such a thread, so this borrows what a debugger would use,
 * and gives it back as soon as it has fired.
 */
#include "driver.h"

#define TRACE_EXCEPTION		1	/* PyTrace_EXCEPTION */
/* The ids of sys.monitoring that are not set aside for any kind of tool. */
#define FIRST_TOOL		3
#define LAST_TOOL		4

static void (*_Atomic callback)(void);

/* The thread that sets @changing has the rest. Nobody waits for it: the next event will do. */
static atomic_bool changing;
static PyObject *watched_code;	/* while sys.monitoring is borrowed; None for all code */
static int tool;

/* --- Python 3.12 and later: events on the code that the thread is in, or without a GIL on all. */

static const char *const event_names[] = { "LINE", "JUMP", "PY_RETURN", "PY_YIELD" };
/* No thread can leave all code. Without a GIL, each event also stops the world twice. */
#define NR_EVENTS		(FREE_THREADED ? 2 : Py_ARRAY_LENGTH(event_names))

/* Returns the set of those events. */
static long set_callbacks(PyObject *monitoring, PyObject *function)
{
	PyObject *events = PyObject_GetAttrString(monitoring, "events");
	long set = 0;

	for (size_t i = 0; events && i < NR_EVENTS; i++) {
		PyObject *event = PyObject_GetAttrString(events, event_names[i]);

		if (event && succeeded(PyObject_CallMethod(monitoring, "register_callback", "iOO",
							   tool, event, function)))
			set |= PyLong_AsLong(event);
		Py_XDECREF(event);
		PyErr_Clear();
	}
	Py_XDECREF(events);
	PyErr_Clear();
	return set;
}

static bool set_events(PyObject *monitoring, PyObject *code, long set)
{
	if (code == Py_None)
		return succeeded(PyObject_CallMethod(monitoring, "set_events", "il", tool, set));
	return succeeded(PyObject_CallMethod(monitoring, "set_local_events", "iOl", tool, code,
					     set));
}

static void stop_monitoring(PyObject *monitoring)
{
	PyObject *code = watched_code;

	if (!code || !monitoring)
		return;
	set_events(monitoring, code, 0);
	set_callbacks(monitoring, Py_None);
	succeeded(PyObject_CallMethod(monitoring, "free_tool_id", "i", tool));
	watched_code = NULL;
	Py_DECREF(code);
}

/* If another thread is first to run that code, the service thread tries again. */
static PyObject *on_event(PyObject *self, PyObject *args)
{
	if ((FREE_THREADED && !threads_wait_is_over()) || atomic_exchange(&changing, true))
		Py_RETURN_NONE;
	stop_monitoring(PySys_GetObject("monitoring"));
	changing = false;
	callback();
	Py_RETURN_NONE;
}

static bool monitor(PyObject *monitoring, PyObject *frame)
{
	static PyMethodDef definition = { "extmem_event", on_event, METH_VARARGS };
	/* It is never freed, since another thread may be about to call it. */
	static PyObject *function;

	if (watched_code == Py_None)
		return true;
	stop_monitoring(monitoring);
	for (tool = LAST_TOOL; tool >= FIRST_TOOL; tool--)
		if (succeeded(PyObject_CallMethod(monitoring, "use_tool_id", "is", tool, "extmem")))
			break;
	if (tool < FIRST_TOOL)
		return false;
	watched_code = frame ? (PyObject *)PyFrame_GetCode((PyFrameObject *)frame) :
			       Py_NewRef(Py_None);
	function = function ?: PyCFunction_New(&definition, NULL);
	return function &&
	       set_events(monitoring, watched_code, set_callbacks(monitoring, function));
}

#if !FREE_THREADED
/* --- Python 3.11: the thread's trace function or, if that is taken, its profile function. */

static int on_trace(PyObject *object, PyFrameObject *frame, int what, PyObject *arg)
{
	if (what != TRACE_EXCEPTION) {
		PyEval_SetTrace(NULL, NULL);
		callback();
	}
	return 0;
}

static int on_profile(PyObject *object, PyFrameObject *frame, int what, PyObject *arg)
{
	PyEval_SetProfile(NULL, NULL);
	callback();
	return 0;
}

static PyObject *note_audit(void *heard)
{
	*(bool *)heard = true;
	return PyErr_NoMemory();
}

/* An event's arguments are built only if there is a hook. Ours fail, so that none is called. */
static bool has_audit_hook(void)
{
	bool heard = false;

	PySys_Audit("extmem.probe", "(O&)", note_audit, &heard);
	PyErr_Clear();
	return heard;
}

static bool is_unset(const char *getter)
{
	PyObject *function = call_sys(getter);

	return succeeded(function) && function == Py_None;
}

static bool set_free_function(void)
{
	if (is_unset("gettrace"))
		PyEval_SetTrace(on_trace, NULL);
	else if (is_unset("getprofile"))
		PyEval_SetProfile(on_profile, NULL);
	else
		return false;
	return true;
}

static PyThreadState *state_in(PyObject *frame)
{
	PyThreadState *state = PyInterpreterState_ThreadHead(PyInterpreterState_Get());

	for (; state; state = PyThreadState_Next(state)) {
		PyObject *top = (PyObject *)PyThreadState_GetFrame(state);

		Py_XDECREF(top);
		if (top == frame)
			break;
	}
	return state;
}

/*
 * Those functions are set on the current thread state, so this stands in for the thread,
 * which cannot run while we have the GIL. An audit hook might let go of the GIL.
 */
static bool trace(PyObject *frame)
{
	PyThreadState *theirs, *ours;
	bool set;

	if (!PyEval_SetTrace || !PyEval_SetProfile || !PySys_Audit || !PyThreadState_Next ||
	    !PyInterpreterState_ThreadHead || has_audit_hook())
		return false;
	theirs = state_in(frame);
	if (!theirs)
		return true;
	ours = PyThreadState_Swap(theirs);
	/* A thread that is raising an exception is left until the next attempt. */
	set = PyErr_Occurred() || set_free_function();
	PyThreadState_Swap(ours);
	return set;
}
#endif

/*
 * @frame is the thread's innermost, or NULL without a GIL. Returns false if the program has
 * taken every way to the thread.
 */
bool workers_call(PyObject *frame, void (*function)(void))
{
	PyObject *monitoring = PySys_GetObject("monitoring");
	bool set;

	callback = function;
#if !FREE_THREADED
	if (Py_Version < 0x030c0000)
		return trace(frame);
#endif
	if (atomic_exchange(&changing, true))
		return true;
	set = monitoring && monitor(monitoring, frame);
	changing = false;
	return set;
}

/* The thread that was giving the events back has not come along. */
void workers_forked(void)
{
	if (atomic_exchange(&changing, false))
		stop_monitoring(PySys_GetObject("monitoring"));
}
