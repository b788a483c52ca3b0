// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/* Backing stores that many wrappers hold. Everything here is under the records' lock. */
#include <search.h>
#include <stdlib.h>

#include "heap.h"
#include "record.h"

/* The wrappers of one type that hold a store. It keeps a reference to the type's heap. */
struct holding {
	LIST_ENTRY(holding) link;
	struct store *store;
	struct extmem_type *type;
	uint64_t wrappers;
};

struct store {
	const void *address;
	uint64_t bytes;
	unsigned int generation;
	struct extmem_charge charge;
	struct holding *payer;
	LIST_HEAD(, holding) holdings;
};

static void *stores;
static unsigned int generation;

/* Inherited stores drop out of the tree, and are freed as their wrappers go. */
void extmem_records_forked(void)
{
	stores = NULL;
	generation++;
}

static int compare(const void *a, const void *b)
{
	uintptr_t x = (uintptr_t)((const struct store *)a)->address;
	uintptr_t y = (uintptr_t)((const struct store *)b)->address;

	return (x > y) - (x < y);
}

static struct store *get_store(const void *address)
{
	struct store key = { .address = address, .generation = generation };
	struct store *store, **found = tfind(&key, &stores, compare);

	if (found)
		return *found;
	store = malloc(sizeof(*store));
	if (!store)
		return NULL;
	*store = key;
	if (tsearch(store, &stores, compare))
		return store;
	free(store);
	return NULL;
}

static void free_store_if_unused(struct store *store)
{
	if (!LIST_EMPTY(&store->holdings))
		return;
	if (store->generation == generation)
		tdelete(store, &stores, compare);
	free(store);
}

static struct holding *get_holding(struct store *store, struct extmem_type *type)
{
	struct holding *holding;

	LIST_FOREACH(holding, &store->holdings, link)
		if (holding->type == type)
			return holding;
	holding = malloc(sizeof(*holding));
	if (!holding)
		return NULL;
	*holding = (struct holding){ .store = store, .type = type };
	extmem_heap_ref(type->heap);
	LIST_INSERT_HEAD(&store->holdings, holding, link);
	return holding;
}

/* The heap that takes the bytes over finds them at its next charge or dispatch. */
static void pass_on(struct store *store)
{
	struct holding *holding;

	extmem_release(&store->charge);
	store->payer = NULL;
	if (store->generation != generation)
		return;
	LIST_FOREACH(holding, &store->holdings, link) {
		if (extmem_charge_put(&store->charge, holding->type, store->bytes) >= 0) {
			store->payer = holding;
			STORE(holding->type->heap->page->trigger, EXTMEM_TRIGGER_NOW);
			return;
		}
	}
}

static void free_holding_if_unused(struct holding *holding)
{
	struct store *store = holding->store;

	if (holding->wrappers)
		return;
	LIST_REMOVE(holding, link);
	if (store->payer == holding)
		pass_on(store);
	extmem_heap_unref(holding->type->heap);
	free(holding);
	free_store_if_unused(store);
}

static int join(struct holding *holding, uint64_t bytes)
{
	struct store *store = holding->store;
	struct holding *payer = store->payer ?: holding;
	int err = 0;

	if (!store->payer || bytes != store->bytes)
		err = extmem_charge_put(&store->charge, payer->type, bytes);
	if (err < 0) {
		free_holding_if_unused(holding);
		return err;
	}
	if (payer != holding && err)
		STORE(payer->type->heap->page->trigger, EXTMEM_TRIGGER_NOW);
	store->payer = payer;
	store->bytes = bytes;
	holding->wrappers++;
	return 0;
}

int extmem_share(struct extmem_charge *charge, struct extmem_type *type, const void *address,
		 uint64_t bytes)
{
	struct extmem_state *state = extmem_heap_state(type->heap);
	struct holding *holding = NULL;
	struct store *store;
	int err = -ENOMEM;

	if (!bytes || !state)
		return extmem_set(charge, type, bytes);

	extmem_records_lock();
	store = get_store(address);
	if (store)
		holding = get_holding(store, type);
	if (holding)
		err = join(holding, bytes);
	else if (store)
		free_store_if_unused(store);
	extmem_records_unlock();
	if (err)
		return err;

	/* Only now, so that a wrapper which shares the same store again never lets go of it. */
	extmem_release(charge);
	charge->word = (uintptr_t)holding + RECORD_SHARED;
	return extmem_after_charge(state);
}

void extmem_share_release(const struct extmem_charge *charge)
{
	struct holding *holding = extmem_record(charge);

	extmem_records_lock();
	holding->wrappers--;
	free_holding_if_unused(holding);
	extmem_records_unlock();
}

uint64_t extmem_share_get(const struct extmem_charge *charge)
{
	struct store *store = ((struct holding *)extmem_record(charge))->store;
	uint64_t bytes;

	extmem_records_lock();
	bytes = store->generation == generation ? store->bytes : 0;
	extmem_records_unlock();
	return bytes;
}

const void *extmem_share_store(const struct extmem_charge *charge)
{
	return ((struct holding *)extmem_record(charge))->store->address;
}

static void leave_store(const void *node, VISIT visit, void *heap)
{
	struct store *store = *(struct store *const *)node;

	if ((visit == postorder || visit == leaf) && store->payer &&
	    store->payer->type->heap == heap)
		pass_on(store);
}

/* An ended heap is shown nowhere, so its stores pass to the heaps that still hold them. */
void extmem_share_leave(struct extmem_heap *heap)
{
	extmem_records_lock();
	twalk_r(stores, leave_store, heap);
	extmem_records_unlock();
}
