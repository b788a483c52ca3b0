/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* The memory behind a heap's state and its shared page. */
#ifndef EXTMEM_HOST_PAGES_H
#define EXTMEM_HOST_PAGES_H

#include "../base/os.h"
#include "../core/state.h"

struct extmem_pages {
	struct extmem_fd memfd;
	bool named;		/* the shared page is that memfd's */
	bool wiped_by_kernel;	/* a forked child finds the state zeroed, and no shared page */
};

/* Returns a zeroed state with its page after it, or NULL. */
struct extmem_state *extmem_pages_map(struct extmem_pages *pages);
void extmem_pages_unmap(struct extmem_state *state);
bool extmem_pages_renew(struct extmem_pages *pages, struct extmem_state *state);
void extmem_pages_forked(struct extmem_pages *pages, struct extmem_state *state);

#endif /* EXTMEM_HOST_PAGES_H */
