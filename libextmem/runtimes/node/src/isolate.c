// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
#include <stddef.h>

#include "isolate.h"

#define V8(name)		__asm__(name) __attribute__((weak, visibility("default")))
#define PRESSURE_CRITICAL	2	/* v8::MemoryPressureLevel::kCritical */

/*
 * v8::HeapStatistics, as v8-statistics.h declares it; its getters are inline. It has only ever
 * grown at its end, and isolate_agrees() checks that of the V8 that is running.
 */
struct heap_statistics {
	size_t total, executable, physical, available, used;
	size_t rest[123];
};

typedef struct isolate *isolate_getter(void);

isolate_getter get_current V8("_ZN2v87Isolate10GetCurrentEv");
void request_interrupt(struct isolate *isolate, void (*callback)(struct isolate *, void *),
		       void *data) V8("_ZN2v87Isolate16RequestInterruptEPFvPS0_PvES2_");
void notify_of_pressure(struct isolate *isolate, int level)
	V8("_ZN2v87Isolate26MemoryPressureNotificationENS_19MemoryPressureLevelE");
void get_heap_statistics(struct isolate *isolate, struct heap_statistics *statistics)
	V8("_ZN2v87Isolate17GetHeapStatisticsEPNS_14HeapStatisticsE");

struct isolate *isolate_current(void)
{
	return request_interrupt && notify_of_pressure && get_heap_statistics && get_current ?
	       get_current() : NULL;
}

void isolate_interrupt(struct isolate *isolate, void (*callback)(struct isolate *, void *))
{
	request_interrupt(isolate, callback, NULL);
}

void isolate_collect(struct isolate *isolate)
{
	notify_of_pressure(isolate, PRESSURE_CRITICAL);
}

/* A collection may have come between the two readings. */
static bool is_near(size_t found, double expected)
{
	return (double)found > expected / 2 && (double)found < expected * 2;
}

bool isolate_agrees(struct isolate *isolate, double heap_total, double heap_used)
{
	struct heap_statistics statistics = { 0 };

	get_heap_statistics(isolate, &statistics);
	return is_near(statistics.total, heap_total) && is_near(statistics.used, heap_used) &&
	       statistics.physical >= statistics.used / 2 &&
	       statistics.physical <= 2 * statistics.total;
}

uint64_t isolate_heap_bytes(struct isolate *isolate)
{
	struct heap_statistics statistics;

	get_heap_statistics(isolate, &statistics);
	return statistics.physical;
}
