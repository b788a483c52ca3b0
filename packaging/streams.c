// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/*
 * A distribution compiles its static libnl for executables. On x86-64 that code expects
 * stdout and stderr in its own file, which alone keeps it out of a shared library. So the
 * linker's --wrap gives it these copies.
 */
#include <stdio.h>

extern FILE *__real_stdout, *__real_stderr;

FILE *__wrap_stdout, *__wrap_stderr;

/* Before libnl's own constructors, which read them. */
__attribute__((constructor(101))) static void copy_streams(void)
{
	__wrap_stdout = __real_stdout;
	__wrap_stderr = __real_stderr;
}
