/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* Deciding that a collection, or a look at the limits, is owed. Nothing here does either. */
#ifndef EXTMEM_CORE_REQUEST_H
#define EXTMEM_CORE_REQUEST_H

#include "state.h"

/* Under the state's lock. */
void extmem_review(struct extmem_state *state);
void extmem_review_at_safe_point(struct extmem_state *state);
int extmem_status(struct extmem_state *state);

/* These take it. */
int extmem_after_charge(struct extmem_state *state);
void extmem_after_release(struct extmem_state *state, uint64_t bytes);
void extmem_request(struct extmem_state *state, enum extmem_kind kind, enum extmem_level level,
		    enum extmem_reason reason);
void extmem_request_limits(struct extmem_state *state, const struct extmem_reading *reading,
			   enum extmem_look how);

#endif /* EXTMEM_CORE_REQUEST_H */
