// SPDX-License-Identifier: GPL-2.0-only
/* usage: call LIBRARY FUNCTION. A C program that loads a library late. */
#include <dlfcn.h>
#include <err.h>

int main(int argc, char **argv)
{
	void (*function)(void);
	void *library;

	if (argc != 3)
		errx(2, "usage: call LIBRARY FUNCTION");
	if (dlerror())
		errx(1, "an error of the loader was left for the program");
	library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
	function = library ? dlsym(library, argv[2]) : library;
	if (!function)
		errx(1, "%s", dlerror());
	function();
	return 0;
}
