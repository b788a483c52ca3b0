/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* For CPython extensions. Fits the stable ABI, and needs nothing to link. */
#ifndef EXTMEM_PYTHON_H
#define EXTMEM_PYTHON_H

#include <Python.h>

#include <extmem.h>

#define EXTMEM_PYTHON_CAPSULE	"extmem._native.c_api"

/**
 * struct extmem_python - the interpreter's heap, which lasts as long as the process
 * @size: the size of this struct in the adapter that made it.
 * @api: the calls that charge, track and share. They need no GIL, and never
 *	collect. The driver brings the allocating thread to a safe point for that.
 * @heap: the heap.
 * @attach: with the GIL, the charge that ``get_size`` and ``holders`` know for an
 *	object. It is released when the object's weak references are cleared, so do
 *	that before freeing what it tracks. NULL with an exception set on failure.
 *	A binding may instead embed a charge, and release it itself. In a free-threaded
 *	Python, use the charge inside ``Py_BEGIN_CRITICAL_SECTION(object)``.
 * @poll: with the GIL, a safe point: collect now if that is owed. It is cheap
 *	when nothing is owed, and collects sooner than the driver would.
 *
 * Where there is no GIL, @attach and @poll need an attached thread state instead.
 */
struct extmem_python {
	size_t size;
	const struct extmem_api *api;
	struct extmem_heap *heap;
	struct extmem_charge *(*attach)(PyObject *object);
	void (*poll)(void);
};

/**
 * extmem_python_import() - import the package ``extmem``
 *
 * Return: its heap, or NULL, with no exception set, if it is not installed.
 */
static inline const struct extmem_python *extmem_python_import(void)
{
	const void *python = PyCapsule_Import(EXTMEM_PYTHON_CAPSULE, 0);

	if (!python)
		PyErr_Clear();
	return (const struct extmem_python *)python;
}

#endif /* EXTMEM_PYTHON_H */
