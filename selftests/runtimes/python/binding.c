// SPDX-License-Identifier: GPL-2.0-only
/*
 * An extension that links no libextmem. charge(object, bytes) charges an object.
 * lend(object) tracks a buffer for it, which the lender holds until let_go().
 */
#include <pyconfig.h>
#ifndef Py_GIL_DISABLED
#define Py_LIMITED_API	0x030b0000
#endif
#include <extmem/python.h>

static const struct extmem_python *python;
static struct extmem_type *type;
static unsigned int lent_refs;

static uint64_t estimate(void *object)
{
	return 4321;
}

static bool sole_owner(void *object, unsigned int refs)
{
	return *(unsigned int *)object == refs;
}

static PyObject *charge(PyObject *module, PyObject *args)
{
	struct extmem_charge *attached;
	unsigned long long bytes;
	PyObject *object;

	attached = PyArg_ParseTuple(args, "OK", &object, &bytes) ? python->attach(object) : NULL;
	if (!attached)
		return NULL;
	python->api->set(attached, type, bytes);
	python->poll();
	Py_RETURN_NONE;
}

static PyObject *lend(PyObject *module, PyObject *object)
{
	struct extmem_charge *attached = python->attach(object);

	lent_refs = 2;
	return attached ? PyLong_FromLong(python->api->track(attached, type, &lent_refs)) : NULL;
}

static PyObject *let_go(PyObject *module, PyObject *unused)
{
	lent_refs--;
	Py_RETURN_NONE;
}

PyMODINIT_FUNC PyInit_binding(void)
{
	static PyMethodDef methods[] = {
		{ "charge", charge, METH_VARARGS }, { "lend", lend, METH_O },
		{ "let_go", let_go, METH_NOARGS }, { NULL },
	};
	static struct PyModuleDef definition = { PyModuleDef_HEAD_INIT, "binding", NULL, -1,
						 methods };
	const struct extmem_type_opts opts = { sizeof(opts), estimate, sole_owner };
	PyObject *module;

	python = extmem_python_import();
	if (!python || python->api->type(python->heap, "native", &opts, &type))
		return PyErr_Format(PyExc_ImportError, "extmem is missing");
	module = PyModule_Create(&definition);
#ifdef Py_GIL_DISABLED
	if (module)
		PyUnstable_Module_SetGIL(module, Py_MOD_GIL_NOT_USED);
#endif
	return module;
}
