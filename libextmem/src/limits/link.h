/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* A heap's connection to the module. Its user keeps calls on one link from overlapping. */
#ifndef EXTMEM_LIMITS_LINK_H
#define EXTMEM_LIMITS_LINK_H

#include <linux/extmem.h>

#include "../base/os.h"

struct extmem_link {
	struct extmem_page *page;
	struct extmem_fd socket;
	uint16_t family;	/* while the page is registered, otherwise 0 */
	char why[160];		/* a sentence that says which, and why */
};

void extmem_link_attach(struct extmem_link *link);
void extmem_link_restart(struct extmem_link *link);
void extmem_link_receive(struct extmem_link *link);
void extmem_link_sample(struct extmem_link *link, bool wait);
int extmem_link_reserve(struct extmem_link *link, uint64_t bytes);

#endif /* EXTMEM_LIMITS_LINK_H */
