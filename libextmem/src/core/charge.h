/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/*
 * A charge with no slot and a word that is not zero points to a record, which
 * has a plain charge of its own. The library never writes to a wrapper's charge
 * behind its back, so a collector is free to move it.
 */
#ifndef EXTMEM_CORE_CHARGE_H
#define EXTMEM_CORE_CHARGE_H

#include <extmem.h>

/* In a plain charge's word, above the bytes. Either makes the inline release take the slow path. */
#define WORD_UNCOUNTED	(1ULL << 62)
#define WORD_ESTIMATED	(1ULL << 61)
#define WORD_BYTES	(WORD_ESTIMATED - 1)

struct extmem_record;

struct extmem_record_ops {
	void (*release)(struct extmem_record *record);
	uint64_t (*get)(struct extmem_record *record);
	int (*move)(struct extmem_charge *charge, struct extmem_type *type);
};

struct extmem_record {
	const struct extmem_record_ops *ops;
	struct extmem_type *type;
	const void *store;	/* what tells one shared or viewed buffer from another */
};

static inline bool extmem_has_record(const struct extmem_charge *charge)
{
	return !charge->slot && charge->word;
}

static inline struct extmem_record *extmem_record(const struct extmem_charge *charge)
{
	return (struct extmem_record *)(uintptr_t)charge->word;
}

int extmem_charge_put(struct extmem_charge *charge, struct extmem_type *type, uint64_t bytes);
struct extmem_type *extmem_charge_type(const struct extmem_charge *charge,
				       struct extmem_heap *heap);
/* The record's store; NULL for a plain charge. */
const void *extmem_charge_store(const struct extmem_charge *charge);

#endif /* EXTMEM_CORE_CHARGE_H */
