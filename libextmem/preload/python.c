// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/*
 * CPython has no hook for its start that -I, -S and -E leave alone, and a thread of ours
 * would make its fork() warn. So allocations ask whether it is ready, and then a pending
 * call starts the driver on the main thread.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "next.h"
#include "runtime.h"
#include "sampler.h"

#define OLDEST_VERSION	0x030b0000

static struct {
	const char *(*Py_GetVersion)(void);
	int (*Py_IsInitialized)(void);
	int (*Py_AddPendingCall)(int (*function)(void *), void *argument);
	void *(*PyInterpreterState_Get)(void);
	void *(*PyInterpreterState_Main)(void);
} python;

static char *driver;

static bool ask_for_start(void);

static int start_driver(void *unused)
{
	void (*start)(void) = NULL;
	void *handle;

	/* Python 3.11 gives a pending call to whichever interpreter is running. */
	if (python.PyInterpreterState_Get() != python.PyInterpreterState_Main()) {
		sampler_poll_until(ask_for_start);
		return 0;
	}
	handle = dlopen(driver, RTLD_NOW | RTLD_LOCAL);
	if (handle)
		start = find_symbol(handle, "extmem_python_start");
	else
		dlerror();
	if (start)
		start();
	return 0;
}

/* This runs inside malloc(). Neither call allocates, or needs the GIL. */
static bool ask_for_start(void)
{
	return python.Py_IsInitialized() && !python.Py_AddPendingCall(start_driver, NULL);
}

#define FIND(name)	(python.name = find_symbol(RTLD_DEFAULT, #name))

static void python_find(void)
{
	const unsigned long *version = find_symbol(RTLD_DEFAULT, "Py_Version");
	char name[32] = "python.so";

	if (!version || *version < OLDEST_VERSION)
		return;
	if (!FIND(Py_GetVersion) || !FIND(Py_IsInitialized) || !FIND(Py_AddPendingCall) ||
	    !FIND(PyInterpreterState_Get) || !FIND(PyInterpreterState_Main))
		return;
	/* A free-threaded Python has no stable ABI, so each version has a driver of its own. */
	if (strstr(python.Py_GetVersion(), "free-threading"))
		snprintf(name, sizeof(name), "python%lu.%lut.so", *version >> 24 & 0xff,
			 *version >> 16 & 0xff);
	driver = driver_path(name);
	if (driver)
		sampler_poll_until(ask_for_start);
}
RUNTIME_FINDER(python_find);
