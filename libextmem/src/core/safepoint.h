/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* For the host, which adds its own work to extmem_dispatch(). */
#ifndef EXTMEM_CORE_SAFEPOINT_H
#define EXTMEM_CORE_SAFEPOINT_H

#include "state.h"

int extmem_safepoint_check(struct extmem_state *state, const char *site);
void extmem_safepoint_enter(struct extmem_state *state);
bool extmem_safepoint_serve(struct extmem_state *state);
void extmem_safepoint_leave(struct extmem_state *state, struct extmem_heap *heap);

#endif /* EXTMEM_CORE_SAFEPOINT_H */
