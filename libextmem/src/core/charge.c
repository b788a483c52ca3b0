// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/* Charges that the inline paths pass on: from other threads, past the trigger, or with records. */
#include "charge.h"
#include "decode.h"
#include "request.h"

/* Below this, no number of charges could take a total to MAX_TOTAL. */
#define HUGE_BYTES	(4 * GiB)

static struct extmem_state *state_of(struct extmem_slot *slot)
{
	return extmem_page_state(extmem_slot_page(slot));
}

static int refuse(struct extmem_state *state)
{
	extmem_count(state, errors, 1);
	return -ERANGE;
}

static bool fits(struct extmem_state *state, const struct extmem_type *type, uint64_t bytes)
{
	bool uncounted = type->opts.flags & EXTMEM_TYPE_UNCOUNTED;
	struct extmem_sums sums;

	if (bytes < HUGE_BYTES)
		return true;
	extmem_page_sums(extmem_state_page(state), &sums);
	return bytes <= EXTMEM_MAX_BYTES &&
	       (uncounted ? sums.uncounted_bytes : sums.bytes) + bytes <= MAX_TOTAL;
}

static void note_size(struct extmem_state *state, const struct extmem_page_type *slot,
		      int64_t bytes)
{
	if (bytes >= (int64_t)LARGE_CHARGE && !slot->flags)
		extmem_ceiling_note_charge(state, bytes);
}

/* The two that follow serve nearly every small charge of another thread, and call nothing. */
static inline bool try_add_in_lane(struct extmem_slot *slot, uint64_t bytes)
{
	struct extmem_state *state = state_of(slot);
	struct extmem_lane *lane = extmem_lane_find(&state->lanes, slot);

	return lane && !extmem_holds(state) &&
	       LOAD(extmem_state_page(state)->trigger) != EXTMEM_TRIGGER_NOW &&
	       extmem_lane_add(lane, bytes, LOAD(state->tally.remote_step));
}

/* A flag in the word's top bits makes it too large for a lane. */
static inline bool try_take_in_lane(struct extmem_slot *slot, uint64_t word)
{
	struct extmem_state *state = state_of(slot);
	struct extmem_lane *lane = extmem_lane_find(&state->lanes, slot);

	return lane && !extmem_holds(state) && extmem_lane_take(lane, word);
}

/* Returns whether the change is large enough for the heap to be reviewed. */
static bool add_remote(struct extmem_state *state, struct extmem_page_type *slot, int64_t bytes)
{
	int64_t *seen = &state->tally.remote_seen[slot - extmem_state_page(state)->types];
	int64_t unseen = (uint64_t)ATOMIC_ADD(slot->remote_bytes, bytes) - (uint64_t)LOAD(*seen);

	note_size(state, slot, bytes);
	if (slot->flags)
		return false;
	/* Whatever the sign of @bytes, a lane may just have brought some of the other. */
	return unseen < -(int64_t)GRAIN || unseen > (int64_t)LOAD(state->tally.remote_step) ||
	       (bytes >= 0 && LOAD(extmem_state_page(state)->trigger) == EXTMEM_TRIGGER_NOW);
}

static bool add_own(struct extmem_state *state, struct extmem_page_type *slot, int64_t bytes,
		    int objects)
{
	int64_t own = state->gate.bytes + bytes;

	note_size(state, slot, bytes);
	STORE(state->gate.bytes, own);
	extmem_slot_add((struct extmem_slot *)slot, bytes, objects);
	if (bytes < 0)
		return own < LOAD(state->gate.low);
	return own > LOAD(extmem_state_page(state)->trigger);
}

static NOINLINE void release_plain(struct extmem_slot *fast_slot, uint64_t word)
{
	struct extmem_page_type *slot = (struct extmem_page_type *)fast_slot;
	struct extmem_state *state = state_of(fast_slot);
	int64_t bytes = word & WORD_BYTES;
	bool own = extmem_holds(state) && !(word & WORD_UNCOUNTED);

	if (!extmem_state_live(state))
		return;
	if (!own && word < GRAIN)
		extmem_lane_prepare(state, slot);
	if (own ? add_own(state, slot, -bytes, -1) : add_remote(state, slot, -bytes))
		extmem_after_release(state, bytes);
	/* Last, since it may free the state. */
	if (!own)
		extmem_heap_drop_object(state->heap, slot);
}

void extmem_release_slow(struct extmem_charge *charge)
{
	struct extmem_charge old = *charge;

	*charge = (struct extmem_charge){ 0 };
	if (extmem_has_record(&old))
		extmem_record(&old)->ops->release(extmem_record(&old));
	else if (old.slot && !try_take_in_lane(old.slot, old.word))
		release_plain(old.slot, old.word);
}

/* Returns as put(). */
static bool settle(struct extmem_state *state, int64_t delta, bool large)
{
	if (large && delta < 0)
		extmem_after_release(state, -delta);
	return large && delta >= 0;
}

/* In one step: a release and a new charge would take the floor down with the dip between them. */
static bool resize(struct extmem_state *state, struct extmem_charge *charge, uint64_t bytes)
{
	struct extmem_page_type *slot = (struct extmem_page_type *)charge->slot;
	int64_t delta = bytes - (charge->word & WORD_BYTES);
	bool own = extmem_holds(state) && !slot->flags;

	charge->word = bytes | (charge->word & WORD_UNCOUNTED);
	return settle(state, delta,
		      own ? add_own(state, slot, delta, 0) : add_remote(state, slot, delta));
}

/* Returns whether extmem_after_charge() is owed, or a negative errno. */
static int put(struct extmem_charge *charge, struct extmem_type *type, uint64_t bytes)
{
	struct extmem_state *state = extmem_heap_state(type->heap);
	struct extmem_page_type *slot;

	if (!state)
		return LOAD(type->heap->ended) ? -ESHUTDOWN : -ENOMEM;
	if (!fits(state, type, bytes))
		return refuse(state);
	slot = &extmem_state_page(state)->types[type->index];
	if (bytes && charge->slot == (struct extmem_slot *)slot)
		return resize(state, charge, bytes);
	extmem_release(charge);
	if (!bytes)
		return false;

	charge->slot = (struct extmem_slot *)slot;
	charge->word = bytes | (slot->flags ? WORD_UNCOUNTED : 0);
	if (extmem_holds(state) && !slot->flags)
		return add_own(state, slot, bytes, 1);
	if (charge->word < GRAIN)
		extmem_lane_prepare(state, slot);
	ATOMIC_ADD(slot->remote_objects, 1);
	return add_remote(state, slot, bytes);
}

/* extmem_set() without its review, which may call wake. Returns as put(). */
int extmem_charge_put(struct extmem_charge *charge, struct extmem_type *type, uint64_t bytes)
{
	int ret = put(charge, type, bytes);

	/* A caller may leave the review to the next safe point. */
	if (ret > 0)
		STORE(extmem_heap_last_state(type->heap)->signal.may_skip_review, false);
	return ret;
}

static NOINLINE int set_and_review(struct extmem_charge *charge, struct extmem_type *type,
				   uint64_t bytes)
{
	int ret;

	if (!bytes) {
		extmem_release(charge);
		return EXTMEM_OK;
	}
	ret = put(charge, type, bytes);
	return ret > 0 ? extmem_after_charge(extmem_heap_last_state(type->heap)) : ret;
}

int extmem_set_slow(struct extmem_charge *charge, struct extmem_type *type, uint64_t bytes)
{
	struct extmem_slot *slot = extmem_type_slot(type);

	if (charge->word || !try_add_in_lane(slot, bytes))
		return set_and_review(charge, type, bytes);
	charge->slot = slot;
	charge->word = bytes;
	return EXTMEM_OK;
}

uint64_t extmem_get(const struct extmem_charge *charge)
{
	if (charge->slot)
		return extmem_state_live(state_of(charge->slot)) ? charge->word & WORD_BYTES : 0;
	return charge->word ? extmem_record(charge)->ops->get(extmem_record(charge)) : 0;
}

/* The type of a charge in @heap, or NULL if it is empty or not known. */
struct extmem_type *extmem_charge_type(const struct extmem_charge *charge, struct extmem_heap *heap)
{
	struct extmem_page_type *slot = (struct extmem_page_type *)charge->slot;
	struct extmem_state *state;
	struct extmem_type *type;

	if (!slot)
		return charge->word ? extmem_record(charge)->type : NULL;
	/* A child's inherited charge is in a page that is gone, but at the same place in it. */
	state = state_of(charge->slot);
	if (extmem_state_live(state) && state->heap != heap)
		return NULL;
	type = &heap->types[slot - extmem_state_page(state)->types];
	return type->heap ? type : NULL;
}

const void *extmem_charge_store(const struct extmem_charge *charge)
{
	return extmem_has_record(charge) ? extmem_record(charge)->store : NULL;
}

static int set_with_flags(struct extmem_charge *charge, struct extmem_type *type, uint64_t bytes,
			  uint64_t flags)
{
	int status = extmem_set(charge, type, bytes);

	if (status >= 0 && charge->slot)
		charge->word |= flags;
	return status;
}

int extmem_move(struct extmem_charge *charge, struct extmem_type *type)
{
	if (!extmem_has_record(charge))
		return set_with_flags(charge, type, extmem_get(charge),
				      charge->word & WORD_ESTIMATED);
	return extmem_record(charge)->ops->move(charge, type);
}

int extmem_own(struct extmem_charge *charge, struct extmem_type *type, void *object)
{
	uint64_t (*estimate)(void *object) = LOAD(type->opts.estimate);
	uint64_t bytes;

	if (!estimate || (charge->slot && !(charge->word & WORD_ESTIMATED)))
		return EXTMEM_OK;
	extmem_allocating++;
	bytes = estimate(object);
	extmem_allocating--;
	return set_with_flags(charge, type, bytes, WORD_ESTIMATED);
}

int extmem_adjust(struct extmem_type *type, int64_t delta)
{
	struct extmem_state *state = extmem_heap_state(type->heap);
	uint64_t *balance, old;

	if (!state)
		return LOAD(type->heap->ended) ? -ESHUTDOWN : -ENOMEM;
	if (delta > 0 && !fits(state, type, delta))
		return refuse(state);

	/* A balance of its own, so that a wrong delta cannot take what wrappers have charged. */
	balance = &state->tally.adjusted[type->index];
	old = LOAD(*balance);
	do {
		if (delta < 0 && -(uint64_t)delta > old)
			return refuse(state);
	} while (!__atomic_compare_exchange_n(balance, &old, old + delta, true, __ATOMIC_RELAXED,
					      __ATOMIC_RELAXED));

	if (settle(state, delta,
		   add_remote(state, &extmem_state_page(state)->types[type->index], delta)))
		return extmem_after_charge(state);
	return EXTMEM_OK;
}
