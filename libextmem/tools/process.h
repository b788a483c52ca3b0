/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* What /proc says of any process. One that has gone reads as empty text, or as 0. */
#ifndef EXTMEMCTL_PROCESS_H
#define EXTMEMCTL_PROCESS_H

#include "snapshot.h"

/* Every pid, as its folder is named. */
GStrv process_list(void);
/* The text of /proc/@pid/@name, which the caller frees. */
char *process_read(const char *pid, const char *name);
/* The number that follows @key in such a text. */
uint64_t number_after(const char *text, const char *key);
json_t *process_comm(const char *pid);
/* Sets "pid", "uid", "rss", "comm" and "cgroup". */
void process_describe(const char *pid, json_t *row);
uint64_t process_peak_rss(const char *pid);

/* For a GHashTable. */
static inline void *pid_key(const char *pid)
{
	return GINT_TO_POINTER(g_ascii_strtoll(pid, NULL, 10));
}

#endif
