/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* systemd's source of memory pressure: a PSI file, a FIFO or a socket. */
#ifndef EXTMEM_HOST_PRESSURE_H
#define EXTMEM_HOST_PRESSURE_H

#include "../base/os.h"

struct extmem_pressure {
	bool wanted;
	bool is_psi;
	bool owed;			/* an event has brought no request yet */
	struct extmem_fd source;	/* to wait on */
	/*
	 * Polling a PSI file clears its event, and wakes come for other people's triggers too.
	 * So the event is read from a second trigger, which nobody else polls.
	 */
	struct extmem_fd witness;
};

void extmem_pressure_start(struct extmem_pressure *pressure);
/* Whether there has been an event since the last call. It replaces closed descriptors. */
bool extmem_pressure_fired(struct extmem_pressure *pressure);
void extmem_pressure_close(struct extmem_pressure *pressure);

#endif /* EXTMEM_HOST_PRESSURE_H */
