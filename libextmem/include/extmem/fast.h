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
	void *holder;		/* the thread pointer of the heap's thread */
	int64_t bytes;		/* that thread's part of the total */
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
EXTMEM_API void *extmem_malloc_slow(struct extmem_charge *header, struct extmem_type *type,
				    size_t size);
EXTMEM_API void extmem_free_slow(void *block);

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

/* Only the heap's thread writes these, so no addition needs to be atomic. */
static inline void extmem_slot_add(struct extmem_slot *slot, int64_t bytes, int64_t objects)
{
	EXTMEM_STORE(slot->bytes, slot->bytes + bytes);
	EXTMEM_STORE(slot->objects, slot->objects + objects);
}

/* A type begins with its slot. Pairs with the release store that sets it. */
static inline struct extmem_slot *extmem_type_slot(struct extmem_type *type)
{
	return __atomic_load_n((struct extmem_slot **)type, __ATOMIC_ACQUIRE);
}

static inline bool extmem_slot_try_add(struct extmem_slot *slot, uint64_t bytes)
{
	struct extmem_page_head *page = extmem_slot_page(slot);
	struct extmem_gate *gate = extmem_page_gate(page);
	int64_t total;

	if (EXTMEM_UNLIKELY(bytes - 1 >= EXTMEM_MAX_BYTES) ||
	    EXTMEM_UNLIKELY(EXTMEM_LOAD(gate->holder) != __builtin_thread_pointer()))
		return false;
	total = gate->bytes + (int64_t)bytes;
	if (EXTMEM_UNLIKELY(total > EXTMEM_LOAD(page->trigger)))
		return false;
	EXTMEM_STORE(gate->bytes, total);
	extmem_slot_add(slot, (int64_t)bytes, 1);
	return true;
}

static inline bool extmem_slot_try_take(struct extmem_slot *slot, uint64_t word)
{
	struct extmem_gate *gate;
	int64_t total;

	if (EXTMEM_UNLIKELY(!slot))
		return false;
	gate = extmem_page_gate(extmem_slot_page(slot));
	if (EXTMEM_UNLIKELY(EXTMEM_LOAD(gate->holder) != __builtin_thread_pointer()))
		return false;
	/* A flag in the word's top bits fails this test too. */
	total = gate->bytes - (int64_t)word;
	if (EXTMEM_UNLIKELY(total < EXTMEM_LOAD(gate->low)))
		return false;
	EXTMEM_STORE(gate->bytes, total);
	extmem_slot_add(slot, -(int64_t)word, -1);
	return true;
}

EXTMEM_FAST int extmem_set(struct extmem_charge *charge, struct extmem_type *type, uint64_t bytes)
{
	struct extmem_slot *slot = extmem_type_slot(type);

	if (EXTMEM_UNLIKELY(charge->word) || !extmem_slot_try_add(slot, bytes))
		return extmem_set_slow(charge, type, bytes);
	charge->slot = slot;
	charge->word = bytes;
	return EXTMEM_OK;
}

EXTMEM_FAST void extmem_release(struct extmem_charge *charge)
{
	if (extmem_slot_try_take(charge->slot, charge->word)) {
		charge->slot = NULL;
		charge->word = 0;
	} else if (charge->word) {
		extmem_release_slow(charge);
	}
}

/* A counted block's charge lies directly before it. */
EXTMEM_FAST void *extmem_malloc(struct extmem_type *type, size_t size)
{
	struct extmem_charge *header;
	struct extmem_slot *slot;

	if (EXTMEM_UNLIKELY(size - 1 >= EXTMEM_MAX_BYTES))
		return extmem_calloc(type, 1, size);
	header = (struct extmem_charge *)__builtin_malloc(sizeof(*header) + size);
	slot = extmem_type_slot(type);
	if (EXTMEM_UNLIKELY(!header) || !extmem_slot_try_add(slot, size))
		return extmem_malloc_slow(header, type, size);
	header->slot = slot;
	header->word = size;
	return header + 1;
}

EXTMEM_FAST void extmem_free(void *block)
{
	struct extmem_charge *header;

	if (!block)
		return;
	header = (struct extmem_charge *)block - 1;
	if (extmem_slot_try_take(header->slot, header->word))
		__builtin_free(header);
	else
		extmem_free_slow(block);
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
