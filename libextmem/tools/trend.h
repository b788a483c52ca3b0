/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* Whether a process's floor keeps rising. It is a pure function of the readings. */
#ifndef EXTMEMCTL_TREND_H
#define EXTMEMCTL_TREND_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Each figure is the sum over the process's heaps. The counts cover their whole lives. */
struct reading {
	int64_t ms;
	uint64_t bytes, floor;
	uint64_t collections, full_collections, futile_collections, freed_bytes;
};

/*
 * The bytes a second at which it leaks, or 0. Each reading is later than the one before.
 * @marked is whether the last answer for this process was that it leaks.
 */
uint64_t trend_leak_rate(const struct reading *readings, size_t count, bool marked);

#endif
