// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/*
 * The charge of each object, in the callback of a weak reference to it. Calls on a charge must
 * not overlap, so without a GIL they are made in a critical section on the object.
 */
#include "adapter.h"

struct record {
	PyObject ob_base;
	struct extmem_object *entry;	/* whose data is a reference to this; NULL once forgotten */
	PyObject *weakref;
};

/* Without a GIL, a critical section on the type guards the table and the records. */
static PyObject *record_type;
static struct extmem_objects *objects;

static void forget(struct record *record)
{
	if (!record->entry)
		return;
	extmem_object_free(objects, record->entry);
	record->entry = NULL;
	Py_CLEAR(record->weakref);
	Py_DECREF(record);
}

/* The object has died. */
static PyObject *record_call(PyObject *self, PyObject *args, PyObject *keywords)
{
	Py_BEGIN_CRITICAL_SECTION(record_type);
	forget((struct record *)self);
	Py_END_CRITICAL_SECTION();
	Py_RETURN_NONE;
}

static void record_dealloc(PyObject *self)
{
	PyObject_Free(self);
	Py_DECREF(record_type);
}

/*
 * From 3.14, Python clears a weak reference that a finalizer has made to garbage, and does
 * not call it back. The record then waits for the next object at that address.
 */
static struct extmem_object *find_living(PyObject *object)
{
	struct extmem_object *entry = extmem_object_find(objects, object);
	struct record *record = entry ? entry->data : NULL;
	PyObject *referent = record ? PyObject_CallNoArgs(record->weakref) : NULL;

	Py_XDECREF(referent);
	if (referent == Py_None)
		forget(record);
	return referent == object ? entry : NULL;
}

/* NULL if there is none, or with an exception set. It lasts while the caller holds the object. */
struct extmem_charge *sizes_find(PyObject *object)
{
	struct extmem_object *entry;

	Py_BEGIN_CRITICAL_SECTION(record_type);
	entry = find_living(object);
	Py_END_CRITICAL_SECTION();
	return entry ? &entry->charge : NULL;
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
static struct extmem_object *insert(struct record *record, PyObject *object)
{
	struct extmem_object *entry = find_living(object);

	if (entry || PyErr_Occurred())
		return entry;
	record->entry = extmem_object_new(objects, object);
	if (record->entry)
		record->entry->data = Py_NewRef((PyObject *)record);
	else
		PyErr_NoMemory();
	return record->entry;
}

struct extmem_charge *sizes_attach(PyObject *object)
{
	struct extmem_charge *charge = sizes_find(object);
	struct extmem_object *entry = NULL;
	struct record *record;

	if (charge || PyErr_Occurred())
		return charge;
	record = PyObject_New(struct record, (PyTypeObject *)record_type);
	if (!record)
		return NULL;
	record->entry = NULL;
	record->weakref = PyWeakref_NewRef(object, (PyObject *)record);
	if (record->weakref) {
		Py_BEGIN_CRITICAL_SECTION(record_type);
		entry = insert(record, object);
		Py_END_CRITICAL_SECTION();
	} else {
		explain_refusal(object);
	}
	if (!record->entry)
		Py_CLEAR(record->weakref);
	Py_DECREF(record);
	return entry ? &entry->charge : NULL;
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
	if (!name)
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

static PyObject *attach_and_set(PyObject *object, PyObject *size, const char *name)
{
	struct extmem_charge *charge;
	PyObject *result;
	uint64_t bytes;

	charge = sizes_parse(size, &bytes) ? NULL : sizes_attach(object);
	if (!charge)
		return NULL;
	Py_BEGIN_CRITICAL_SECTION(object);
	result = set_size(object, charge, bytes, name);
	Py_END_CRITICAL_SECTION();
	return result;
}

/* The stable ABI can parse arguments only from a tuple and a dictionary. */
static PyObject *parse_and_set(PyObject *const *args, Py_ssize_t count, PyObject *keys)
{
	static char *names[] = { "obj", "bytes", "type", NULL };
	PyObject *tuple = PyTuple_New(count), *keywords = tuple ? PyDict_New() : NULL;
	PyObject *object, *size, *result = NULL;
	const char *name = NULL;
	int err = !keywords;

	for (Py_ssize_t i = 0; !err && i < count; i++)
		err = PyTuple_SetItem(tuple, i, Py_NewRef(args[i]));
	for (Py_ssize_t i = 0; !err && keys && i < PyTuple_Size(keys); i++)
		err = PyDict_SetItem(keywords, PyTuple_GetItem(keys, i), args[count + i]);
	if (!err && PyArg_ParseTupleAndKeywords(tuple, keywords, "OO|z:set_size", names, &object,
						&size, &name))
		result = attach_and_set(object, size, name);
	Py_XDECREF(keywords);
	Py_XDECREF(tuple);
	return result;
}

PyObject *py_set_size(PyObject *module, PyObject *const *args, Py_ssize_t count, PyObject *keys)
{
	return count == 2 && !keys ? attach_and_set(args[0], args[1], NULL) :
				     parse_and_set(args, count, keys);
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

	objects = extmem_objects_create();
	record_type = objects ? PyType_FromSpec(&spec) : PyErr_NoMemory();
	return PyModule_AddObjectRef(module, "Record", record_type);
}
