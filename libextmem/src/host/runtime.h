/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* One instance of a runtime, as its driver has described it. */
#ifndef EXTMEM_HOST_RUNTIME_H
#define EXTMEM_HOST_RUNTIME_H

#include <extmem/script.h>

#include "../meter/meter.h"
#include "service.h"
#include "threads.h"

/* The service thread's attempts to have the runtime answer. */
struct extmem_reaching {
	uint64_t told;		/* under the state's lock: what the thread was last woken for */
	uint64_t tried;		/* what it last tried for, or 0 */
	uint64_t request;	/* the count of requests then */
	unsigned int attempts;	/* for that request */
	uint64_t first_at, retry_at, backoff_ns;
	uint64_t received_at;
	struct extmem_census census;
};

struct extmem_runtime {
	struct extmem_driver driver;
	void *ctx;
	struct extmem_heap *heap;

	LIST_ENTRY(extmem_runtime) link;	/* under the process's lock */

	struct extmem_client client;
	struct extmem_reaching reaching;
	struct extmem_watch watch;
	bool watching;

	void (*listener)(void *ctx, const char *reason, const char *level);
	void *listener_ctx;

	void *server;			/* the thread that is at a safe point, or NULL */
	unsigned int server_generation;	/* of the process, since a fork can leave it behind */

	/* That thread's own. */
	bool late;
	enum extmem_kind late_kind;
	enum extmem_finding finding;
};

/* defer.c */
void extmem_defer_no_longer(void);

/* reach.c */
extern __thread bool extmem_about_to_poll;
void extmem_reach_start(struct extmem_runtime *runtime);

#endif /* EXTMEM_HOST_RUNTIME_H */
