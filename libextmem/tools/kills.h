/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* Why processes were killed, as far as any user can tell with no module. */
#ifndef EXTMEMCTL_KILLS_H
#define EXTMEMCTL_KILLS_H

#include <sys/types.h>

#include "snapshot.h"

/* Every cause that blames the OOM killer ends with this. */
#define CAUSE_OOM	"out of memory"

struct kills;

/* Call it before the first process that is to be watched starts. */
struct kills *kills_new(void);
/* From the next look until it ends. */
void kills_watch(struct kills *kills, pid_t pid);
/* A child of ours has ended, and has not been reaped yet. */
void kills_note_end(struct kills *kills, pid_t pid, bool by_sigkill);
/* Rows of "pid", "comm", "cause" and "evidence", for the kills since the last look. */
json_t *kills_look(struct kills *kills);
/* The row for an OOM kill that the module has named. No look will give another for it. */
json_t *kills_confirm(struct kills *kills, pid_t pid, const char *comm);

#endif
