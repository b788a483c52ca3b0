// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/* The module extmem._native. Its state is the process's, so it is for the main interpreter. */
#include "adapter.h"

struct extmem_python python = {
	.size = sizeof(python),
	.attach = sizes_attach,
	.poll = collector_poll,
};

/* Takes over @value, and on failure clears *@dict. */
static void put(PyObject **dict, const char *key, PyObject *value)
{
	if (*dict && (!value || PyDict_SetItemString(*dict, key, value)))
		Py_CLEAR(*dict);
	Py_XDECREF(value);
}

static PyObject *type_stats(void)
{
	struct extmem_type_stats stats = { .size = sizeof(stats) };
	PyObject *types = PyDict_New();

	for (unsigned int i = 0; types && !extmem_type_stats(python.heap, i, &stats); i++) {
		/* A binding's name for a type need not be UTF-8. */
		PyObject *name = PyUnicode_DecodeUTF8(stats.name, strlen(stats.name),
						      "backslashreplace");

		put(&types, name ? PyUnicode_AsUTF8AndSize(name, NULL) : "",
		    Py_BuildValue("{sKsK}", "bytes", (unsigned long long)stats.bytes, "objects",
				  (unsigned long long)stats.objects));
		Py_XDECREF(name);
	}
	return types;
}

static PyObject *py_stats(PyObject *module, PyObject *unused)
{
	struct extmem_stats stats = { .size = sizeof(stats) };
	const char *name;
	PyObject *result;
	uint64_t value;

	if (extmem_stats(python.heap, &stats))
		return PyErr_NoMemory();
	result = Py_BuildValue("{sssssNsN}", "mode", extmem_mode_name(stats.mode), "why", stats.why,
			       "stalled", PyBool_FromLong(stats.stalled), "types", type_stats());
	for (unsigned int i = 0; (name = extmem_stats_field(&stats, i, &value)); i++)
		put(&result, name, PyLong_FromUnsignedLongLong(value));
	return result;
}

static PyMethodDef methods[] = {
	{ "set_size", (PyCFunction)(void (*)(void))py_set_size, METH_VARARGS | METH_KEYWORDS,
	  "set_size(obj, bytes, type=None)\n--\n\n"
	  "Say how many native bytes obj keeps alive, until it dies. 0 clears." },
	{ "get_size", py_get_size, METH_O,
	  "get_size(obj, /)\n--\n\nReturn the bytes charged to obj, or 0." },
	{ "stats", py_stats, METH_NOARGS, "stats()\n--\n\nReturn the heap's figures." },
	{ "reserve", py_reserve, METH_O,
	  "reserve(bytes, /)\n--\n\nCollect if bytes would not fit, and return whether they do." },
	{ "start_thread", py_start_thread, METH_NOARGS },
	{ "stop_thread", py_stop_thread, METH_NOARGS },
	{ "forked", py_forked, METH_NOARGS },
	{ "watch", py_watch, METH_NOARGS },
	{ "references", py_references, METH_VARARGS },
	{ "holders", py_holders, METH_VARARGS },
	{ NULL },
};

PyMODINIT_FUNC PyInit__native(void)
{
	static struct PyModuleDef definition = {
		PyModuleDef_HEAD_INIT,
		.m_name = "extmem._native",
		.m_size = -1,
		.m_methods = methods,
	};
	PyObject *module = PyModule_Create(&definition);
	PyObject *capsule = PyCapsule_New(&python, EXTMEM_PYTHON_CAPSULE, NULL);

	python.api = extmem_api();
	if (module && (PyModule_AddObjectRef(module, "c_api", capsule) || sizes_init(module) ||
		       collector_init(module)))
		Py_CLEAR(module);
	Py_XDECREF(capsule);
	return module;
}
