// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/* The library's tracer, over the edges that _search.py lists. */
#include "adapter.h"

struct search {
	PyObject *roots;	/* a list of edges */
	PyObject *edges_of;	/* a function from an object to such a list */
	PyObject *pinned;
};

/* An edge is (target, name or index, kind, flags). */
static int report(struct search *search, struct extmem_walk *walk, PyObject *edges)
{
	for (Py_ssize_t i = 0; edges && i < PyList_Size(edges); i++) {
		struct extmem_edge edge = { 0 };
		PyObject *name, *text = NULL;
		int ret;

		if (!PyArg_ParseTuple(PyList_GetItem(edges, i), "OOII", &edge.target, &name,
				      &edge.kind, &edge.flags))
			break;
		if (edge.kind == EXTMEM_EDGE_INDEX)
			edge.index = PyLong_AsLongLong(name);
		else if (extmem_walk_wants_name(walk, edge.target))
			text = PyUnicode_AsEncodedString(name, "utf-8", "backslashreplace");
		edge.name = text ? PyBytes_AsString(text) : NULL;
		edge.name_len = text ? PyBytes_Size(text) : 0;
		ret = extmem_walk_edge(walk, &edge);
		Py_XDECREF(text);
		if (PyErr_Occurred() || (ret > 0 && PyList_Append(search->pinned, edge.target)))
			break;
	}
	return PyErr_Occurred() ? -ECANCELED : 0;
}

static int roots(void *ctx, struct extmem_walk *walk)
{
	return report(ctx, walk, ((struct search *)ctx)->roots);
}

static int trace(void *ctx, struct extmem_walk *walk, void *object)
{
	struct extmem_charge *charge = sizes_find(object);
	struct search *search = ctx;
	PyObject *edges;
	int err;

	if (charge) {
		Py_BEGIN_CRITICAL_SECTION(object);
		extmem_walk_charge(walk, charge);
		Py_END_CRITICAL_SECTION();
	}
	edges = PyObject_CallFunctionObjArgs(search->edges_of, object, NULL);
	err = report(search, walk, edges);
	Py_XDECREF(edges);
	return err;
}

static PyObject *new_rows(int count)
{
	if (count >= 0)
		return PyList_New(0);
	return PyErr_Occurred() ? NULL : PyErr_NoMemory();
}

static void add_row(PyObject **rows, PyObject *row)
{
	if (!row || PyList_Append(*rows, row))
		Py_CLEAR(*rows);
	Py_XDECREF(row);
}

/* references(roots, edges_of, pinned, thing, rooted) -> [(key, referrer)] */
PyObject *py_references(PyObject *module, PyObject *args)
{
	struct search search;
	const struct extmem_tracer tracer = { sizeof(tracer), &search, roots, trace };
	struct extmem_reference *found = NULL;
	PyObject *thing, *rows;
	int rooted, count;

	if (!PyArg_ParseTuple(args, "OOOOp", &search.roots, &search.edges_of, &search.pinned,
			      &thing, &rooted))
		return NULL;
	count = extmem_find_references(&tracer, thing, rooted ? EXTMEM_FIND_ROOTED : 0, &found);
	rows = new_rows(count);
	for (int i = 0; rows && i < count; i++)
		add_row(&rows, Py_BuildValue("s#O", found[i].key, (Py_ssize_t)found[i].key_len,
					     found[i].referrer ?: Py_None));
	free(found);
	return rows;
}

/* holders(roots, edges_of, pinned, most) -> [(path, objects, bytes, example)] */
PyObject *py_holders(PyObject *module, PyObject *args)
{
	struct search search;
	const struct extmem_tracer tracer = { sizeof(tracer), &search, roots, trace };
	struct extmem_holder *found = NULL;
	Py_ssize_t most;
	PyObject *rows;
	int count;

	if (!PyArg_ParseTuple(args, "OOOn", &search.roots, &search.edges_of, &search.pinned, &most))
		return NULL;
	count = extmem_holders(&tracer, most, &found);
	rows = new_rows(count);
	for (int i = 0; rows && i < count; i++)
		add_row(&rows,
			Py_BuildValue("sKKO", found[i].path, (unsigned long long)found[i].objects,
				      (unsigned long long)found[i].bytes, found[i].example));
	free(found);
	return rows;
}
