// SPDX-License-Identifier: GPL-2.0-only
/* Stands for a program's own libnl, which is not for extmem to call. */
#include <unistd.h>

#define STATUS_WAS_CALLED	77

void *nlmsg_alloc_size(size_t size __attribute__((unused)))
{
	_exit(STATUS_WAS_CALLED);
}
