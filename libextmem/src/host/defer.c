// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/* A heap costs a registration and three descriptors. A short, small script needs none of that. */
#include <sys/resource.h>

#include "../base/os.h"
#include "../base/settings.h"
#include "runtime.h"

#define GRACE_NS	(50 * MSEC)
#define GRACE_FAULTS	512
#define STEP_NS		(2 * MSEC)

static uint64_t tend(struct extmem_client *client, enum extmem_cause cause);

static struct {
	struct extmem_client client;
	void (*start)(void);	/* NULL once it has returned */
	uint64_t end, faults;
} deferred = { .client.tend = tend };

static uint64_t faults(void)
{
	struct rusage usage;

	return getrusage(RUSAGE_SELF, &usage) ? UINT64_MAX : (uint64_t)usage.ru_minflt;
}

void extmem_defer_no_longer(void)
{
	typeof(deferred.start) start = LOAD(deferred.start);

	if (start)
		start();
	STORE(deferred.start, NULL);
}

static uint64_t tend(struct extmem_client *client __attribute__((unused)),
		     enum extmem_cause cause __attribute__((unused)))
{
	uint64_t now = extmem_now();

	if (!LOAD(deferred.start))
		return NEVER;
	/* A forked child counts its faults from 0, and so waits no longer. */
	if (now < deferred.end && faults() - deferred.faults < GRACE_FAULTS)
		return now + STEP_NS;
	extmem_defer_no_longer();
	return NEVER;
}

void extmem_driver_defer(void (*start)(void))
{
	deferred.end = extmem_now() + GRACE_NS;
	deferred.faults = faults();
	STORE(deferred.start, start);
	extmem_settings_load();
	if (extmem_settings.mode == EXTMEM_MODE_OFF || extmem_service_add(&deferred.client))
		extmem_defer_no_longer();
}
