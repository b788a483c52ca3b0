/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* Asking a process to collect: through the module, or else through its heaps' pages. */
#ifndef EXTMEMCTL_ASK_H
#define EXTMEMCTL_ASK_H

#include "snapshot.h"

enum reply { REPLY_COLLECTED, REPLY_ENDED, REPLY_OBSERVES, REPLY_DECLINED, REPLY_NONE };

struct asking {
	uint64_t pid;
	int64_t timeout_us;
	int64_t begin_timeout_us;	/* for a collection to begin; 0 for no shorter limit */

	bool by_module;
	int count;			/* of the heaps that were asked */
	json_t *before, *after;		/* those that the caller may see */
};

/* Waits for the replies. Returns NULL, or why it could not ask. Clear @asking in either case. */
const char *ask_to_collect(struct asking *asking);
void ask_clear(struct asking *asking);

/* @heap is one of @asking->before. It has no row after if it has ended. */
json_t *ask_row_after(const struct asking *asking, const json_t *heap);
enum reply ask_reply(const struct asking *asking, const json_t *heap);
/* In words, for any reply but REPLY_COLLECTED. */
const char *ask_reply_text(enum reply reply);

#endif
