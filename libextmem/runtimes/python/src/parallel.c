// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/*
 * The threads of a free-threaded Python, by the kernel's ids. Any of them may end while we
 * look, so Python's list of thread states cannot be walked, nor a pthread_t be used.
 *
 * The module "threading" lists most threads. The rest are strangers, which native code or
 * _thread has started. They are known once they have run a callback of ours.
 */
#include "driver.h"

#include <stdlib.h>
#include <unistd.h>

#define MAX_ENLISTED	64

static _Atomic pid_t enlisted[MAX_ENLISTED];
static atomic_uint nr_enlisted;	/* ever; the newest replaces the oldest */
static __thread pid_t own_tid;
static __thread unsigned int own_place;

/* Returns the caller's id. */
pid_t parallel_enlist(void)
{
	if (own_tid && enlisted[own_place] == own_tid)
		return own_tid;
	own_tid = gettid();
	own_place = nr_enlisted++ % MAX_ENLISTED;
	enlisted[own_place] = own_tid;
	return own_tid;
}

void parallel_forked(void)
{
	for (size_t i = 0; i < MAX_ENLISTED; i++)
		enlisted[i] = 0;
}

/*
 * Whether the program has more threads than that. It stops the world. Of all that Python
 * tells of each thread, an exception is safest to hold.
 */
bool parallel_has_more(size_t count)
{
	PyObject *exceptions = call_sys("_current_exceptions");
	bool more = !exceptions || (size_t)PyDict_Size(exceptions) - 1 > count;

	succeeded(exceptions);
	return more;
}

/* A new list, or NULL. Importing the module here would make this its main thread. */
static PyObject *list_threads(void)
{
	PyObject *module = PyMapping_GetItemString(PyImport_GetModuleDict(), "threading");
	PyObject *threads = module ? PyObject_CallMethod(module, "enumerate", NULL) : NULL;
	PyObject *list = threads ? PySequence_List(threads) : NULL;

	Py_XDECREF(threads);
	Py_XDECREF(module);
	PyErr_Clear();
	return list;
}

static void add(pid_t *tids, size_t *count, long tid)
{
	for (size_t i = 0; i < *count; i++)
		if (tids[i] == tid)
			return;
	if (tid > 0 && tid != gettid())
		tids[(*count)++] = (pid_t)tid;
}

/*
 * On the service thread. Returns an array to free, or NULL if the main thread is the only one.
 * @nr_listed is how many of the threads are not strangers.
 */
pid_t *parallel_threads(size_t *count, size_t *nr_listed)
{
	PyObject *threads = list_threads();
	Py_ssize_t listed = threads ? PyList_Size(threads) : 0;
	bool several = listed > 1 || parallel_has_more(1);
	pid_t *tids = several ? calloc(listed + MAX_ENLISTED, sizeof(*tids)) : NULL;

	*count = 0;
	*nr_listed = listed;
	for (Py_ssize_t i = 0; tids && i < listed; i++)
		add(tids, count,
		    as_long(PyObject_GetAttrString(PyList_GetItem(threads, i), "native_id")));
	for (size_t i = 0; tids && i < MAX_ENLISTED; i++)
		add(tids, count, enlisted[i]);
	Py_XDECREF(threads);
	return tids;
}
