// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/*
 * The charge of each object, in the callback of a weak reference to it. Calls on a charge must
 * not overlap, so without a GIL they are made in a critical section on the object.
 */
#include "adapter.h"

struct record {
	PyObject ob_base;
	struct extmem_charge charge;
	PyObject *address;
	PyObject *weakref;
};

static PyObject *record_type;
static PyObject *records;	/* by the object's address: it need not be hashable */

static int forget(struct record *record)
{
	extmem_release(&record->charge);
	if (record->weakref && PyDict_DelItem(records, record->address))
		return -1;
	Py_CLEAR(record->weakref);
	return 0;
}

/* The object has died. */
static PyObject *record_call(PyObject *self, PyObject *args, PyObject *keywords)
{
	return forget((struct record *)self) ? NULL : Py_NewRef(Py_None);
}

static void record_dealloc(PyObject *self)
{
	Py_XDECREF(((struct record *)self)->address);
	PyObject_Free(self);
	Py_DECREF(record_type);
}

/* A record lasts as long as its object, which the caller holds. So it can be borrowed. */
static struct record *find(PyObject *address)
{
	return address ? (struct record *)PyDict_GetItem(records, address) : NULL;
}

/*
 * From 3.14, Python clears a weak reference that a finalizer has made to garbage, and does
 * not call it back. The record then waits for the next object at that address.
 */
static struct extmem_charge *find_living(PyObject *address)
{
	struct record *record = find(address);
	PyObject *object = record ? PyObject_CallNoArgs(record->weakref) : NULL;
	bool lives = object && object != Py_None;

	if (object == Py_None)
		forget(record);
	Py_XDECREF(object);
	return lives ? &record->charge : NULL;
}

/* NULL if there is none, or with an exception set. */
struct extmem_charge *sizes_find(PyObject *object)
{
	PyObject *address = PyLong_FromVoidPtr(object);
	struct extmem_charge *charge;

	Py_BEGIN_CRITICAL_SECTION(object);
	charge = find_living(address);
	Py_END_CRITICAL_SECTION();
	Py_XDECREF(address);
	return charge;
}

static void explain_refusal(PyObject *object)
{
	PyObject *name;

	if (!PyErr_ExceptionMatches(PyExc_TypeError))
		return;
	PyErr_Clear();
	name = PyType_GetName(Py_TYPE(object));
	if (name)
		PyErr_Format(PyExc_TypeError,
			     "a %R object cannot carry a size: it does not support weak references",
			     name);
	Py_XDECREF(name);
}

/* Another thread, or a finalizer that ran meanwhile, may have given the object a record first. */
static struct extmem_charge *insert(struct record *record)
{
#if FREE_THREADED
	if (PyDict_SetDefaultRef(records, record->address, (PyObject *)record, NULL) < 0)
		return NULL;
#else
	if (!find(record->address) && PyDict_SetItem(records, record->address, (PyObject *)record))
		return NULL;
#endif
	return &find(record->address)->charge;
}

struct extmem_charge *sizes_attach(PyObject *object)
{
	struct extmem_charge *charge = sizes_find(object);
	struct record *record;

	if (charge || PyErr_Occurred())
		return charge;
	record = (struct record *)PyType_GenericAlloc((PyTypeObject *)record_type, 0);
	if (!record)
		return NULL;
	record->address = PyLong_FromVoidPtr(object);
	record->weakref = record->address ? PyWeakref_NewRef(object, (PyObject *)record) : NULL;
	if (record->weakref)
		charge = insert(record);
	else
		explain_refusal(object);
	if (charge != &record->charge)
		Py_CLEAR(record->weakref);
	Py_DECREF(record);
	return charge;
}

int sizes_parse(PyObject *number, uint64_t *bytes)
{
	int overflow;
	long long value = PyLong_AsLongLongAndOverflow(number, &overflow);

	if (PyErr_Occurred())
		return -1;
	if (overflow > 0 || value > (long long)EXTMEM_MAX_BYTES) {
		PyErr_SetString(PyExc_OverflowError, "size is over 64 TiB");
		return -1;
	}
	if (value < 0) {
		PyErr_SetString(PyExc_ValueError, "size is negative");
		return -1;
	}
	*bytes = value;
	return 0;
}

static struct extmem_type *type_of(PyObject *object, const struct extmem_charge *charge)
{
	struct extmem_type *type = extmem_runtime_type_of(script_runtime, charge);
	PyObject *class_name;
	Py_ssize_t len = 0;
	const char *name;

	if (type)
		return type;
	class_name = PyType_GetName(Py_TYPE(object));
	name = class_name ? PyUnicode_AsUTF8AndSize(class_name, &len) : NULL;
	PyErr_Clear();
	type = extmem_runtime_class_type(script_runtime, name, len, "object");
	Py_XDECREF(class_name);
	return type;
}

static PyObject *set_size(PyObject *object, struct extmem_charge *charge, uint64_t bytes,
			  const char *name)
{
	struct extmem_type *type;

	if (!bytes) {
		extmem_release(charge);
		Py_RETURN_NONE;
	}
	type = name ? extmem_runtime_type(script_runtime, name, strlen(name)) :
		      type_of(object, charge);
	if (!type)
		return PyErr_Format(PyExc_ValueError, "%s", extmem_last_error());
	if (extmem_runtime_set(script_runtime, charge, type, bytes))
		return PyErr_Format(PyExc_OverflowError, "the heap cannot count that much more");
	Py_RETURN_NONE;
}

PyObject *py_set_size(PyObject *module, PyObject *args, PyObject *keywords)
{
	static char *names[] = { "obj", "bytes", "type", NULL };
	PyObject *object, *size, *result;
	struct extmem_charge *charge;
	const char *name = NULL;
	uint64_t bytes;

	if (!PyArg_ParseTupleAndKeywords(args, keywords, "OO|z:set_size", names, &object, &size,
					 &name) || sizes_parse(size, &bytes))
		return NULL;
	charge = sizes_attach(object);
	if (!charge)
		return NULL;
	Py_BEGIN_CRITICAL_SECTION(object);
	result = set_size(object, charge, bytes, name);
	Py_END_CRITICAL_SECTION();
	return result;
}

PyObject *py_get_size(PyObject *module, PyObject *object)
{
	struct extmem_charge *charge = sizes_find(object);
	uint64_t bytes;

	if (!charge)
		return PyErr_Occurred() ? NULL : PyLong_FromLong(0);
	Py_BEGIN_CRITICAL_SECTION(object);
	bytes = extmem_get(charge);
	Py_END_CRITICAL_SECTION();
	return PyLong_FromUnsignedLongLong(bytes);
}

int sizes_init(PyObject *module)
{
	static PyType_Slot slots[] = {
		{ Py_tp_call, record_call }, { Py_tp_dealloc, record_dealloc }, { 0, NULL },
	};
	static PyType_Spec spec = {
		.name = "extmem._native.Record",
		.basicsize = sizeof(struct record),
		.flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
		.slots = slots,
	};

	records = PyDict_New();
	record_type = records ? PyType_FromSpec(&spec) : NULL;
	return PyModule_AddObjectRef(module, "Record", record_type);
}
