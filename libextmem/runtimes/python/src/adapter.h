/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
#ifndef EXTMEM_PYTHON_ADAPTER_H
#define EXTMEM_PYTHON_ADAPTER_H

#include "driver.h"

#include <extmem/python.h>

#include <errno.h>
#include <stdlib.h>
#include <string.h>

extern struct extmem_runtime *script_runtime;

/* sizes.c */
int sizes_init(PyObject *module);
int sizes_parse(PyObject *number, uint64_t *bytes);
struct extmem_charge *sizes_find(PyObject *object);
struct extmem_charge *sizes_attach(PyObject *object);
PyObject *py_set_size(PyObject *module, PyObject *const *args, Py_ssize_t count, PyObject *keys);
PyObject *py_get_size(PyObject *module, PyObject *object);

/* search.c */
PyObject *py_references(PyObject *module, PyObject *args);
PyObject *py_holders(PyObject *module, PyObject *args);

#endif /* EXTMEM_PYTHON_ADAPTER_H */
