// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
#include <string.h>

#include "../base/error.h"
#include "state.h"

static int extend_type(struct extmem_type *type, const struct extmem_type_opts *opts)
{
	struct extmem_type_opts *old = &type->opts;

	if (old->flags != opts->flags ||
	    (old->estimate && opts->estimate && old->estimate != opts->estimate) ||
	    (old->sole_owner && opts->sole_owner && old->sole_owner != opts->sole_owner))
		return extmem_fail(EEXIST, "a type of that name exists with other options");
	if (opts->estimate)
		STORE(old->estimate, opts->estimate);
	if (opts->sole_owner)
		STORE(old->sole_owner, opts->sole_owner);
	return 0;
}

static int find_or_add(struct extmem_state *state, const char *name,
		       const struct extmem_type_opts *opts, struct extmem_type **typep)
{
	struct extmem_heap *heap = state->heap;
	struct extmem_type *type;

	for (type = heap->types; type < heap->types + heap->nr_types; type++) {
		if (!strcmp(type->name, name)) {
			*typep = type;
			return opts->size ? extend_type(type, opts) : 0;
		}
	}
	if (heap->nr_types == EXTMEM_MAX_TYPES)
		return extmem_fail(ENOSPC, "a heap can have at most %d types", EXTMEM_MAX_TYPES);

	*type = (struct extmem_type){ .heap = heap, .index = heap->nr_types, .opts = *opts };
	strcpy(type->name, name);
	extmem_state_add_type(state, type);
	heap->nr_types++;
	*typep = type;
	return 0;
}

int extmem_type(struct extmem_heap *heap, const char *name, const struct extmem_type_opts *given,
		struct extmem_type **typep)
{
	struct extmem_type_opts opts = { 0 };
	struct extmem_type *type = NULL;
	struct extmem_state *state;
	int err;

	if (!heap || !typep)
		return extmem_fail(EINVAL, "a type needs a heap, and a place for its handle");
	err = extmem_check_name("type", name);
	if (!err && given)
		err = extmem_copy_in(&opts, sizeof(opts), given);
	if (err)
		return err;
	if (opts.flags & ~(uint64_t)EXTMEM_TYPE_UNCOUNTED)
		return extmem_fail(EINVAL, "the type's flags are unknown");
	state = extmem_heap_state(heap);
	if (!state)
		return extmem_fail(ESHUTDOWN, "the heap has ended");

	extmem_process_lock();
	err = find_or_add(state, name, &opts, &type);
	extmem_process_unlock();
	if (!err)
		*typep = type;
	return err;
}
