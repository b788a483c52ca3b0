// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/*
 * Allocators map more than they need, unmap both ends to align the rest, and later unmap any part
 * of it. So the ranges are in a plain array, where one compare-and-swap trims one. A search starts
 * at the range that was last touched, which is most often the one wanted. Each range has a sample,
 * under the address of its entry.
 */
#include <unistd.h>

#include "mappings.h"
#include "origin.h"
#include "samples.h"

/* Not free, and yet it holds no address. */
#define TAKEN		((uint64_t)1 << EXTMEM_RANGE_LENGTH_BITS)
#define MAX_LENGTH	((TAKEN - 1) * EXTMEM_RANGE_UNIT)
#define MAX_END		((UINT64_MAX >> EXTMEM_RANGE_LENGTH_BITS) * EXTMEM_RANGE_UNIT)

#define LOAD(x)		__atomic_load_n(&(x), __ATOMIC_RELAXED)

struct span {
	uint64_t start, end;
};

uint64_t mappings[EXTMEM_MAX_MAPPINGS];

static uint32_t nr_used;	/* no entry from this one on has ever been */
static uint32_t nr_free;	/* below that */
static uint32_t last_touched;

static struct span span_of(const void *address, size_t length)
{
	uint64_t page = getpagesize(), start = (uintptr_t)address;

	return (struct span){ start, start + ((length + page - 1) & -page) };
}

static uint64_t pack(struct span span)
{
	return span.start / EXTMEM_RANGE_UNIT << EXTMEM_RANGE_LENGTH_BITS |
	       (span.end - span.start) / EXTMEM_RANGE_UNIT;
}

static struct span unpack(uint64_t range)
{
	uint64_t start = extmem_range_start(range);

	return (struct span){ start, start + extmem_range_length(range) };
}

static bool contains(struct span outer, struct span inner)
{
	return outer.start <= inner.start && inner.end <= outer.end;
}

static bool replace(uint32_t index, uint64_t old, uint64_t new)
{
	return __atomic_compare_exchange_n(&mappings[index], &old, new, false, __ATOMIC_ACQ_REL,
					   __ATOMIC_RELAXED);
}

static uint32_t next_index(uint32_t index, uint32_t count)
{
	return index + 1 < count ? index + 1 : 0;
}

/* Returns the index of an entry that is now TAKEN, or -1. */
static int take_entry(void)
{
	uint32_t count = LOAD(nr_used), index = LOAD(last_touched);

	for (uint32_t left = count; left && LOAD(nr_free); left--) {
		if (index < count && !LOAD(mappings[index]) && replace(index, 0, TAKEN)) {
			__atomic_sub_fetch(&nr_free, 1, __ATOMIC_RELAXED);
			return index;
		}
		index = next_index(index, count);
	}
	/* The entry is taken before it is counted, so that nobody mistakes it for a freed one. */
	for (index = count; index < EXTMEM_MAX_MAPPINGS; index++) {
		if (!replace(index, 0, TAKEN))
			continue;
		while (count <= index &&
		       !__atomic_compare_exchange_n(&nr_used, &count, index + 1, true,
						    __ATOMIC_RELAXED, __ATOMIC_RELAXED))
			;
		return index;
	}
	return -1;
}

static void free_entry(uint32_t index)
{
	uintptr_t *key;

	if (samples_find(&mappings[index], &key))
		samples_remove(&mappings[index], key);
	__atomic_add_fetch(&nr_free, 1, __ATOMIC_RELAXED);
	__atomic_store_n(&mappings[index], 0, __ATOMIC_RELEASE);
}

/* Its origin is @parent's, or else the present. */
static void add(struct span span, const struct extmem_sample *parent, const void *caller)
{
	int index = take_entry();
	struct extmem_sample *sample = index < 0 ? NULL : samples_add(&mappings[index]);

	if (!sample) {
		if (index >= 0)
			free_entry(index);
		return;
	}
	if (parent) {
		*sample = *parent;
	} else {
		sample->weight = 0;
		origin_note(sample, caller);
	}
	__atomic_store_n(&mappings[index], pack(span), __ATOMIC_RELEASE);
	__atomic_store_n(&last_touched, index, __ATOMIC_RELAXED);
}

/* Takes @gone out of an entry, unless another thread has changed that from @range. */
static bool cut(uint32_t index, uint64_t range, struct span gone)
{
	struct span old = unpack(range);
	struct span head = { old.start, gone.start }, tail = { gone.end, old.end };
	bool has_head = head.start < head.end, has_tail = tail.start < tail.end;
	struct extmem_sample *parent;
	uintptr_t *key;

	if (!replace(index, range, has_head ? pack(head) : has_tail ? pack(tail) : TAKEN))
		return false;
	if (!has_head && !has_tail)
		free_entry(index);
	parent = has_head && has_tail ? samples_find(&mappings[index], &key) : NULL;
	if (parent)
		add(tail, parent, NULL);
	return true;
}

/* With @keep_inside, a range that holds all of @span is left whole. Returns the last one met. */
static struct span forget(struct span span, bool keep_inside)
{
	uint32_t count = LOAD(nr_used), index = LOAD(last_touched);
	struct span met = { 0 };

	index = index < count ? index : 0;
	for (uint32_t left = count; left && !contains(met, span);) {
		uint64_t range = LOAD(mappings[index]);
		struct span old = unpack(range);

		if (old.start < span.end && span.start < old.end && old.start < old.end) {
			if (!(keep_inside && contains(old, span)) && !cut(index, range, span))
				continue;
			met = old;
			__atomic_store_n(&last_touched, index, __ATOMIC_RELAXED);
		}
		index = next_index(index, count);
		left--;
	}
	return met;
}

void mappings_add(const void *address, size_t length, bool fixed, const void *caller)
{
	struct span span = span_of(address, length < MAX_LENGTH / 2 ? length : MAX_LENGTH / 2);

	if (span.end <= MAX_END && !(fixed && contains(forget(span, true), span)))
		add(span, NULL, caller);
}

bool mappings_forget(const void *address, size_t length)
{
	struct span span = span_of(address, length);

	/* The kernel is about to refuse any other. */
	return span.start < span.end && !(span.start % getpagesize()) && forget(span, false).end;
}
