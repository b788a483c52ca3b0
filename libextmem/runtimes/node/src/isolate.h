/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* The few calls of V8's C++ API that Node-API has no match for, by their mangled names. */
#ifndef EXTMEM_NODE_ISOLATE_H
#define EXTMEM_NODE_ISOLATE_H

#include <stdbool.h>
#include <stdint.h>

struct isolate;

/* The calling thread's; NULL if this is not a V8 that has every call below. */
struct isolate *isolate_current(void);
/* Any thread may ask. @callback runs in the middle of JavaScript, and must not run any. */
void isolate_interrupt(struct isolate *isolate, void (*callback)(struct isolate *, void *));
/* A full collection, which may run inside such a callback. */
void isolate_collect(struct isolate *isolate);
/* Whether isolate_heap_bytes() can be trusted, given process.memoryUsage() of this moment. */
bool isolate_agrees(struct isolate *isolate, double heap_total, double heap_used);
/* The resident part of its heap. */
uint64_t isolate_heap_bytes(struct isolate *isolate);

#endif /* EXTMEM_NODE_ISOLATE_H */
