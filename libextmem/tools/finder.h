/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* Which descriptors of a process are heaps' pages, remembered from one scan to the next. */
#ifndef EXTMEMCTL_FINDER_H
#define EXTMEMCTL_FINDER_H

#include <glib.h>

/* Calls @found for each page of each of @pids, in their order. Forgets all other processes. */
void finder_scan(char *const *pids, void (*found)(const char *pid, int fd, void *arg), void *arg);

#endif
