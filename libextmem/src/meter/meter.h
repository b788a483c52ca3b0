/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/*
 * The meter: one estimate of the process's unreported memory, divided among its watches.
 * Any thread may call these.
 */
#ifndef EXTMEM_METER_METER_H
#define EXTMEM_METER_METER_H

#include "../core/heap.h"
#include "libraries.h"
#include "rule.h"

struct extmem_watch {
	struct extmem_watch_opts opts;
	struct extmem_heap *heap;
	/* Has the heap's thread call extmem_meter_look(), where only it can say what is managed. */
	void (*call_thread)(void *ctx);
	bool shared;		/* any thread of the process may run the heap */
	bool counts;		/* its rule keeps time by @objects, and not by the CPU */
	uint64_t objects;	/* only the heap's thread writes this */
	uint64_t look_at_objects;	/* the count at which that thread is to look again */

	/* The meter's, under its lock. */
	LIST_ENTRY(extmem_watch) link;
	struct extmem_type *type;
	struct extmem_charge charge;
	struct extmem_library_types libraries;
	uint64_t part;		/* of the estimate */
	uint64_t top, swing;	/* its most since a collection, and its largest fall from that */
	uint64_t managed;	/* the callback's last answer */
	struct extmem_rule rule;
	bool rule_started;	/* it starts from the first estimate */
	clockid_t clock;	/* of the thread that runs the heap, or of the first thread */
	uint64_t cpu_ns;	/* on that clock, at the last estimate */
	/* At the callback's last answer. */
	uint64_t managed_cpu_ns, managed_resident, managed_allocated;
	uint64_t activity;	/* recent CPU time, by which growth is divided */
};

int extmem_meter_add(struct extmem_watch *watch);
void extmem_meter_remove(struct extmem_watch *watch);
bool extmem_meter_is_due(void);
/* @caller is the watch whose thread this is, or NULL. Returns the time until the next look. */
uint64_t extmem_meter_look(struct extmem_watch *caller);
void extmem_meter_collected(struct extmem_watch *watch, enum extmem_finding finding);
/* Has the preload, if there is one, call @wake as soon as a good deal more is allocated. */
void extmem_meter_wake_on_growth(void (*wake)(void));

/* For fork(). The meter's lock is taken before the records' lock. */
void extmem_meter_lock(void);
void extmem_meter_unlock(void);
void extmem_meter_forked(void);

#endif /* EXTMEM_METER_METER_H */
