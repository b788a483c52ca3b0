/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/*
 * The process's one service thread, which does for idle and busy runtimes what an event
 * loop does for a C program. It runs while it has a client, and never runs a finalizer.
 *
 * It waits for EXTMEM_SIGNAL, which it keeps blocked and which is sent to it alone. So it
 * needs no handler, and no descriptor that the program could close.
 */
#ifndef EXTMEM_HOST_SERVICE_H
#define EXTMEM_HOST_SERVICE_H

#include "../base/util.h"

/* Why a client is being tended. */
enum extmem_cause {
	CAUSE_TIME,	/* some client's time has come */
	CAUSE_SIGNAL,	/* a kick, a descriptor or the CPU timer */
	CAUSE_START,	/* the thread, or the client, is new */
};

struct extmem_client {
	/* On the service thread, with no lock held. Returns when it is next due, or NEVER. */
	uint64_t (*tend)(struct extmem_client *client, enum extmem_cause cause);

	/* The service's. */
	LIST_ENTRY(extmem_client) link;
	bool listed, tended;
	uint64_t due;
};

/* These return 0, or a negative errno if there can be no thread. */
int extmem_service_add(struct extmem_client *client);
int extmem_service_start(void);
/* Waits until the client is not being tended. */
void extmem_service_remove(struct extmem_client *client);
/* Returns when the kernel no longer counts the thread. */
void extmem_service_stop(void);
bool extmem_service_runs(void);
bool extmem_service_is_caller(void);

/* Whether the process has no thread left but that many of ours. Look every ORPHAN_NS. */
bool extmem_service_outlives_program(unsigned int our_threads);
#define ORPHAN_NS	(50 * MSEC)

/* These two are async-signal-safe. */
void extmem_service_kick(void);
void extmem_service_expect(struct extmem_client *client, uint64_t due);

/* For a client's tend. Each has the thread woken, and returns whether it could. */
bool extmem_service_watch_fd(int fd);
bool extmem_service_watch_cpu(uint64_t ns);

/* For fork(). This is the outermost lock. */
void extmem_service_lock(void);
void extmem_service_unlock(void);
void extmem_service_forked(void);

#endif /* EXTMEM_HOST_SERVICE_H */
