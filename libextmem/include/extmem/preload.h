/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/*
 * What libextmem-preload.so tells libextmem. Neither links the other: the library
 * has a weak reference to the symbol "extmem_preload", and does without if it is absent.
 */
#ifndef EXTMEM_PRELOAD_H
#define EXTMEM_PRELOAD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <extmem/samples.h>

#define EXTMEM_PRELOAD_SYMBOL	"extmem_preload"

/**
 * struct extmem_line - a place in a script
 * @file: its path, which is copied at once; or NULL.
 * @number: from 1.
 */
struct extmem_line {
	const char *file;
	int number;
};

/**
 * struct extmem_preload - the preload's estimate, and its way to wake the meter
 * @size: ``sizeof(struct extmem_preload)``. The struct grows only at its end.
 * @live: a sampled estimate of the bytes that malloc() and ``operator new`` have
 *	handed out and not got back. The preload writes it. Use relaxed atomics.
 * @wake_above: the library writes it, after @wake and with release order. When a
 *	sample takes @live above it, the preload swaps it for ``INT64_MAX`` and calls
 *	@wake. It does the same when the anonymous memory that was mapped since this
 *	member last changed would take @live above it, though mappings are never
 *	part of @live. It is ``INT64_MAX`` at first, and in a forked child.
 * @wake: the library writes it. It runs inside malloc() or mmap(), on any thread,
 *	so it must be async-signal-safe. The preload restores ``errno`` afterwards.
 * @era: the library adds one, and clears @recent, as a collection begins.
 * @recent: the part of @live that was allocated in this era.
 * @allocator: an address in the allocator to which the preload passes its calls.
 * @counts: the library writes it, or leaves it NULL. It is called for each sample, with
 *	the address to which the allocation will return. It may wait, but is otherwise bound
 *	as @wake is. If it returns false, the sample is left out of @live.
 * @maps: likewise, for each anonymous mapping. Both are NULL in a forked child.
 * @samples: the samples themselves.
 * @locate: the library writes it; see extmem_driver_locates(). It is NULL in a forked child.
 * @give_line: the preload's side of extmem_driver_give_line().
 */
struct extmem_preload {
	size_t size;
	int64_t live;
	int64_t wake_above;
	void (*wake)(void);
	uint8_t era;
	int64_t recent;
	const void *allocator;
	bool (*counts)(const void *caller);
	void (*maps)(const void *caller, size_t length, int prot, int flags);
	const struct extmem_samples *samples;
	bool (*locate)(struct extmem_line *line);
	void (*give_line)(void (*find)(struct extmem_line *line));
};

extern struct extmem_preload extmem_preload;

#endif /* EXTMEM_PRELOAD_H */
