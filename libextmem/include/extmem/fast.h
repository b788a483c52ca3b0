/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/*
 * The inline fast paths. Include <extmem.h>, and use nothing here by name: the
 * layouts are part of the library's ABI, but not of its API.
 *
 * A heap's shared page directly follows a private page that ends with its gate,
 * so a pointer to a type's slot leads to both. fork() zeroes the gate and drops
 * the shared page: nothing touches the page before the gate has vouched for it.
 */
#ifndef EXTMEM_FAST_H
#define EXTMEM_FAST_H

struct extmem_slot {
	int64_t bytes;
	int64_t objects;
};

struct extmem_gate {
	void *holder;		/* its thread pointer */
	int64_t bytes;		/* the holder's half of the total */
	int64_t low;		/* a release that goes below this takes the slow path */
	int64_t live;
};

struct extmem_page_head {
	char opaque[48];
	int64_t trigger;	/* a charge that goes above this takes the slow path */
	uint32_t pending;
};

EXTMEM_API int extmem_set_slow(struct extmem_charge *charge, struct extmem_type *type,
			       uint64_t bytes);
EXTMEM_API void extmem_release_slow(struct extmem_charge *charge);

#if !defined(EXTMEM_NO_INLINE) || defined(EXTMEM_DEFINE_FAST)

#define EXTMEM_LOAD(x)		__atomic_load_n(&(x), __ATOMIC_RELAXED)
#define EXTMEM_STORE(x, v)	__atomic_store_n(&(x), v, __ATOMIC_RELAXED)
#define EXTMEM_UNLIKELY(x)	__builtin_expect(!!(x), 0)

static inline struct extmem_page_head *extmem_slot_page(struct extmem_slot *slot)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	return (struct extmem_page_head *)((uintptr_t)slot & ~(uintptr_t)4095);
}

static inline struct extmem_gate *extmem_page_gate(struct extmem_page_head *page)
{
	return (struct extmem_gate *)page - 1;
}

/* Only the holder writes these, so no addition needs to be atomic. */
static inline void extmem_slot_add(struct extmem_slot *slot, int64_t bytes, int64_t objects)
{
	EXTMEM_STORE(slot->bytes, slot->bytes + bytes);
	EXTMEM_STORE(slot->objects, slot->objects + objects);
}

EXTMEM_FAST int extmem_set(struct extmem_charge *charge, struct extmem_type *type, uint64_t bytes)
{
	/* A type begins with its slot. Pairs with the release store that sets it. */
	struct extmem_slot *slot = __atomic_load_n((struct extmem_slot **)type, __ATOMIC_ACQUIRE);
	struct extmem_page_head *page = extmem_slot_page(slot);
	struct extmem_gate *gate = extmem_page_gate(page);
	int64_t total;

	if (EXTMEM_UNLIKELY(charge->word) || EXTMEM_UNLIKELY(bytes - 1 >= EXTMEM_MAX_BYTES) ||
	    EXTMEM_UNLIKELY(EXTMEM_LOAD(gate->holder) != __builtin_thread_pointer()))
		return extmem_set_slow(charge, type, bytes);

	total = gate->bytes + (int64_t)bytes;
	if (EXTMEM_UNLIKELY(total > EXTMEM_LOAD(page->trigger)))
		return extmem_set_slow(charge, type, bytes);

	EXTMEM_STORE(gate->bytes, total);
	extmem_slot_add(slot, (int64_t)bytes, 1);
	charge->slot = slot;
	charge->word = bytes;
	return EXTMEM_OK;
}

EXTMEM_FAST void extmem_release(struct extmem_charge *charge)
{
	struct extmem_slot *slot = charge->slot;
	int64_t bytes = (int64_t)charge->word;

	if (!EXTMEM_UNLIKELY(!slot)) {
		struct extmem_gate *gate = extmem_page_gate(extmem_slot_page(slot));

		/* A flag in the word's top bits fails the second test. */
		if (!EXTMEM_UNLIKELY(EXTMEM_LOAD(gate->holder) != __builtin_thread_pointer()) &&
		    !EXTMEM_UNLIKELY(gate->bytes - bytes < EXTMEM_LOAD(gate->low))) {
			EXTMEM_STORE(gate->bytes, gate->bytes - bytes);
			extmem_slot_add(slot, -bytes, -1);
			charge->slot = NULL;
			charge->word = 0;
			return;
		}
	}
	if (bytes)
		extmem_release_slow(charge);
}

EXTMEM_FAST bool extmem_pending(const struct extmem_heap *heap)
{
	/* A heap begins with its page. Pairs with the release store that sets it. */
	struct extmem_page_head *page =
		__atomic_load_n((struct extmem_page_head *const *)heap, __ATOMIC_ACQUIRE);

	return EXTMEM_LOAD(extmem_page_gate(page)->live) && EXTMEM_LOAD(page->pending);
}

#endif
#endif /* EXTMEM_FAST_H */
