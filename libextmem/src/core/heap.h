/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* The part of a heap that a forked child keeps: its options, its types and its holder. */
#ifndef EXTMEM_CORE_HEAP_H
#define EXTMEM_CORE_HEAP_H

#include <extmem.h>
#include <linux/extmem.h>

#include "../base/util.h"

struct extmem_state;

/* How well the limits need to be known. */
enum extmem_look {
	LOOK_NONE,
	LOOK_ROUTINE,		/* a recent reading will do */
	LOOK_AT_CEILING,	/* a collection depends on it */
	LOOK_EXACT,		/* wait for a reading that begins now */
};

/* The core does no I/O. It asks for these of whoever made the heap. */
struct extmem_host_ops {
	/* Gives a forked child a state of its own. */
	void (*revive)(struct extmem_heap *heap);
	/* Reads the limits, and calls extmem_request_limits(). At a safe point, with no lock. */
	void (*look)(struct extmem_state *state, enum extmem_look how);
	/* Claims room. False only if others have been promised it. At a safe point too. */
	bool (*claim)(struct extmem_state *state, uint64_t bytes);
	/* extmem_state_due(), or the request, may have changed. Under the state's lock. */
	void (*alarm)(struct extmem_state *state);
	/* Finishes the frees that a collection began. With no lock. */
	void (*drain)(void);
	/* Gives freed memory back to the kernel. With no lock. */
	void (*trim)(struct extmem_heap *heap);
	/* Frees an ended heap to which nothing refers. */
	void (*free)(struct extmem_heap *heap);
};

struct extmem_type {
	struct extmem_slot *fast_slot;	/* first, for extmem_set(); a closed gate's if uncounted */
	struct extmem_heap *heap;
	unsigned int index;
	struct extmem_type_opts opts;
	char name[EXTMEM_NAME_LEN];
};

struct extmem_heap {
	struct extmem_page *page;	/* first, for extmem_pending() */
	const struct extmem_host_ops *host;
	struct extmem_heap_opts opts;
	char name[EXTMEM_NAME_LEN];
	unsigned int refs;
	bool ended;

	/* The holder's. */
	void *holder;
	unsigned int zones;
	uint64_t zone_start;

	/* Under the process's lock. */
	LIST_ENTRY(extmem_heap) link;	/* among the living heaps, or the ended */
	bool lingering;			/* it has ended, and only charges still refer to it */
	unsigned int nr_types;
	struct extmem_type types[EXTMEM_MAX_TYPES];
};

LIST_HEAD(extmem_heap_list, extmem_heap);
extern struct extmem_heap_list extmem_heaps, extmem_ended_heaps;

/* The innermost lock. It covers the lists of heaps, their types, and making their states. */
void extmem_process_lock(void);
bool extmem_process_trylock(void);
void extmem_process_unlock(void);
/* What all heaps have charged. Uncounted bytes are left out. */
uint64_t extmem_process_bytes(void);

int extmem_check_name(const char *what, const char *name);
int extmem_heap_init(struct extmem_heap *heap, const struct extmem_heap_opts *given,
		     const struct extmem_host_ops *host);
struct extmem_state *extmem_heap_state(struct extmem_heap *heap);
void extmem_heap_drop_object(struct extmem_heap *heap, struct extmem_page_type *slot);

#endif /* EXTMEM_CORE_HEAP_H */
