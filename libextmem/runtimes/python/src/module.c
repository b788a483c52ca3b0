// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/* The module extmem._native. */
#include "adapter.h"

#include <unistd.h>

/* How long reserve() waits for a collection on another thread, whose finalizers may wait for us. */
#define RESERVE_WAIT_MS	1000

struct extmem_runtime *script_runtime;
static PyObject *pressure_callbacks;

static void poll_runtime(void)
{
	if (!PyErr_Occurred())
		extmem_runtime_poll(script_runtime);
}

static struct extmem_python python = {
	.size = sizeof(python),
	.attach = sizes_attach,
	.poll = poll_runtime,
};

static void announce(void *ctx, const char *reason, const char *level)
{
	PyObject *callbacks = PySequence_Tuple(pressure_callbacks);

	for (Py_ssize_t i = 0; callbacks && i < PyTuple_Size(callbacks); i++) {
		PyObject *callback = PyTuple_GetItem(callbacks, i);
		PyObject *result = PyObject_CallFunction(callback, "ss", reason, level);

		if (!result)
			PyErr_WriteUnraisable(callback);
		Py_XDECREF(result);
	}
	Py_XDECREF(callbacks);
	PyErr_Clear();
}

/* Takes over @value. A binding's name for a type need not be UTF-8. */
static void put(PyObject *dict, const char *name, PyObject *value)
{
	PyObject *key = value && !PyErr_Occurred() ?
			PyUnicode_DecodeUTF8(name, strlen(name), "backslashreplace") : NULL;

	if (key)
		PyDict_SetItem(dict, key, value);
	Py_XDECREF(key);
	Py_XDECREF(value);
}

static void put_number(void *stats, const char *name, uint64_t value)
{
	put(stats, name, PyLong_FromUnsignedLongLong(value));
}

static void put_text(void *stats, const char *name, const char *value)
{
	put(stats, name, PyUnicode_FromString(value));
}

static void put_flag(void *stats, const char *name, bool value)
{
	put(stats, name, PyBool_FromLong(value));
}

static void put_type(void *stats, const char *name, uint64_t bytes, uint64_t objects)
{
	put(PyDict_GetItemString(stats, "types"), name,
	    Py_BuildValue("{sKsK}", "bytes", (unsigned long long)bytes, "objects",
			  (unsigned long long)objects));
}

static PyObject *py_stats(PyObject *module, PyObject *unused)
{
	const struct extmem_report report = { sizeof(report), put_number, put_text, put_flag,
					      put_type };
	PyObject *stats = Py_BuildValue("{s{}}", "types");

	if (stats && extmem_runtime_report(script_runtime, &report, stats))
		PyErr_NoMemory();
	if (PyErr_Occurred())
		Py_CLEAR(stats);
	return stats;
}

static PyObject *py_reserve(PyObject *module, PyObject *size)
{
	uint64_t bytes;
	int err;

	if (sizes_parse(size, &bytes))
		return NULL;
	err = extmem_runtime_reserve(script_runtime, bytes);
	for (int ms = 0; err == -EBUSY && ms < RESERVE_WAIT_MS; ms++) {
		PyThreadState *state = PyEval_SaveThread();

		usleep(1000);
		PyEval_RestoreThread(state);
		err = extmem_runtime_reserve(script_runtime, bytes);
	}
	return PyBool_FromLong(!err);
}

static PyObject *py_watch(PyObject *module, PyObject *unused)
{
	errno = -extmem_runtime_watch(script_runtime);
	if (errno)
		return PyErr_SetFromErrno(PyExc_OSError);
	Py_RETURN_NONE;
}

static PyMethodDef methods[] = {
	{ "set_size", (PyCFunction)(void (*)(void))py_set_size, METH_FASTCALL | METH_KEYWORDS,
	  "set_size(obj, bytes, type=None)\n--\n\n"
	  "Say how many native bytes obj keeps alive, until it dies. 0 clears." },
	{ "get_size", py_get_size, METH_O,
	  "get_size(obj, /)\n--\n\nReturn the bytes charged to obj, or 0." },
	{ "stats", py_stats, METH_NOARGS, "stats()\n--\n\nReturn the heap's figures." },
	{ "reserve", py_reserve, METH_O,
	  "reserve(bytes, /)\n--\n\nCollect if bytes would not fit, and return whether they do." },
	{ "watch", py_watch, METH_NOARGS },
	{ "references", py_references, METH_VARARGS },
	{ "holders", py_holders, METH_VARARGS },
	{ NULL },
};

static int fill(PyObject *module, PyObject *capsule)
{
#if FREE_THREADED
	PyUnstable_Module_SetGIL(module, Py_MOD_GIL_NOT_USED);
#endif
	script_runtime = driver_start();
	pressure_callbacks = script_runtime ? PyList_New(0) : NULL;
	if (PyModule_AddObjectRef(module, "pressure_callbacks", pressure_callbacks))
		return -1;
	extmem_runtime_listen(script_runtime, announce, NULL);
	python.api = extmem_api();
	python.heap = extmem_runtime_heap(script_runtime);
	return PyModule_AddObjectRef(module, "c_api", capsule) ?: sizes_init(module);
}

/* A free-threaded Python imports files that are named for the stable ABI, though it lacks that. */
static PyObject *refuse(void)
{
	return PyErr_Format(PyExc_ImportError,
			    "this extmem was built for %s; install one for Python %s",
			    FREE_THREADED ? "the free-threaded Python " PY_VERSION :
					    "a Python with a GIL", Py_GetVersion());
}

PyMODINIT_FUNC PyInit__native(void)
{
	static struct PyModuleDef definition = {
		PyModuleDef_HEAD_INIT,
		.m_name = "extmem._native",
		.m_size = -1,
		.m_methods = methods,
	};
	PyObject *module = driver_fits() ? PyModule_Create(&definition) : refuse();
	PyObject *capsule = module ? PyCapsule_New(&python, EXTMEM_PYTHON_CAPSULE, NULL) : NULL;

	if (!capsule || fill(module, capsule))
		Py_CLEAR(module);
	Py_XDECREF(capsule);
	return module;
}

/* What _child/sitecustomize.py loads from this same file, in order to start the driver alone. */
PyMODINIT_FUNC PyInit__extmem_child(void)
{
	static PyModuleDef_Slot slots[] = {
#if FREE_THREADED
		{ Py_mod_gil, Py_MOD_GIL_NOT_USED },
#endif
		{ 0, NULL },
	};
	static struct PyModuleDef definition = {
		PyModuleDef_HEAD_INIT,
		.m_name = "_extmem_child",
		.m_slots = slots,
	};

	if (!driver_fits())
		return refuse();
	extmem_python_start();
	return PyModuleDef_Init(&definition);
}
