/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* For record: what the largest processes held when they were last seen, by call stack. */
#ifndef EXTMEMCTL_HELD_H
#define EXTMEMCTL_HELD_H

#include "snapshot.h"

struct held;

struct held *held_new(void);
/*
 * @processes are the rows of those that live, or NULL at the end. Returns an array with "pid",
 * "comm" and "stacks" for each process that was being followed and is no longer among them.
 */
json_t *held_look(struct held *held, json_t *processes);

#endif
