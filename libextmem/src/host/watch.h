/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* Watches, and the service thread's looks on their behalf. */
#ifndef EXTMEM_HOST_WATCH_H
#define EXTMEM_HOST_WATCH_H

#include "../meter/meter.h"

/* @watch is filled in as meter.h says. A missing thread is -EAGAIN, but leaves it started. */
int extmem_watch_start(struct extmem_watch *watch);
void extmem_watch_stop(struct extmem_watch *watch);
/* A look that cannot wait for its turn, on the heap's thread. */
void extmem_watch_look(struct extmem_watch *watch);

#endif /* EXTMEM_HOST_WATCH_H */
