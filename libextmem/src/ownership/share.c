// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/* Backing stores that many wrappers hold. Everything here is under the records' lock. */
#include <search.h>
#include <stdlib.h>

#include "../core/charge.h"
#include "../core/request.h"
#include "ownership.h"

/* The wrappers of one type that hold a store. It keeps a reference to the type's heap. */
struct holding {
	struct extmem_record record;

	LIST_ENTRY(holding) link;
	struct store *store;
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

static const struct extmem_record_ops holding_ops;
static void *stores;
static unsigned int generation;
static struct extmem_heap *leaving;	/* twalk() passes no argument of ours */

/* Inherited stores drop out of the tree, and are freed as their wrappers go. */
void extmem_share_forked(void)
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
		if (holding->record.type == type)
			return holding;
	holding = malloc(sizeof(*holding));
	if (!holding)
		return NULL;
	*holding = (struct holding){ { &holding_ops, type, store->address }, .store = store };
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
		if (extmem_charge_put(&store->charge, holding->record.type, store->bytes) >= 0) {
			store->payer = holding;
			STORE(holding->record.type->heap->page->trigger, EXTMEM_TRIGGER_NOW);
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
	extmem_heap_unref(holding->record.type->heap);
	free(holding);
	free_store_if_unused(store);
}

static int join(struct holding *holding, uint64_t bytes)
{
	struct store *store = holding->store;
	struct holding *payer = store->payer ?: holding;
	int err = 0;

	if (!store->payer || bytes != store->bytes)
		err = extmem_charge_put(&store->charge, payer->record.type, bytes);
	if (err < 0) {
		free_holding_if_unused(holding);
		return err;
	}
	if (payer != holding && err)
		STORE(payer->record.type->heap->page->trigger, EXTMEM_TRIGGER_NOW);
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
	charge->word = (uintptr_t)&holding->record;
	return extmem_after_charge(state);
}

static void release(struct extmem_record *record)
{
	struct holding *holding = container_of(record, struct holding, record);

	extmem_records_lock();
	holding->wrappers--;
	free_holding_if_unused(holding);
	extmem_records_unlock();
}

static uint64_t get(struct extmem_record *record)
{
	struct store *store = container_of(record, struct holding, record)->store;
	uint64_t bytes;

	extmem_records_lock();
	bytes = store->generation == generation ? store->bytes : 0;
	extmem_records_unlock();
	return bytes;
}

static int move(struct extmem_charge *charge, struct extmem_type *type)
{
	return extmem_share(charge, type, extmem_charge_store(charge), extmem_get(charge));
}

static const struct extmem_record_ops holding_ops = { release, get, move };

static void leave_store(const void *node, VISIT visit, int depth __attribute__((unused)))
{
	struct store *store = *(struct store *const *)node;

	if ((visit == postorder || visit == leaf) && store->payer &&
	    store->payer->record.type->heap == leaving)
		pass_on(store);
}

/* An ended heap is shown nowhere, so its stores pass to the heaps that still hold them. */
void extmem_share_leave(struct extmem_heap *heap)
{
	extmem_records_lock();
	leaving = heap;
	twalk(stores, leave_store);
	extmem_records_unlock();
}
