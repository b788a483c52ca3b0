// SPDX-License-Identifier: GPL-2.0-only
/* Stands in for the drivers of Python and Lua, and says that it was started. */
#include <stdio.h>
#include <unistd.h>

static int announce(void)
{
	dprintf(STDOUT_FILENO, "driver%s\n", gettid() == getpid() ? "" : " on another thread");
	return 0;
}

int extmem_python_start(void)
{
	return announce();
}

int luaopen_extmem_watch(void *state)
{
	return announce();
}
