/* SPDX-License-Identifier: GPL-2.0-only */
/* Heaps under limits, for tests in the guest. */
#ifndef DOMAINS_H
#define DOMAINS_H

#include "cgroups.h"
#include "client.h"

#define TRACING	"/sys/kernel/tracing/"

/*
 * Starts an empty trace. To record command names the kernel would patch its scheduler
 * while that runs on another CPU, which an emulated guest does not always survive.
 */
static inline void start_tracing(void)
{
	must(write_file(TRACING "options/record-cmd", "0"));
	must(!close(open(TRACING "trace", O_WRONLY | O_TRUNC)));
	must(write_file(TRACING "events/extmem/enable", "1"));
}

static inline void stop_tracing(void)
{
	must(write_file(TRACING "events/extmem/enable", "0"));
}

static inline void sample(const struct heap *heap)
{
	must(!request(heap->fd, EXTMEM_CMD_SAMPLE, 0, EXTMEM_A_WAIT, 0));
}

static inline void use_memory(uint64_t bytes)
{
	must(mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE,
		  -1, 0) != MAP_FAILED);
}

/* In small pages, each by a fault of its own. */
static inline char *touch_memory(uint64_t bytes)
{
	char *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			    -1, 0);

	must(memory != MAP_FAILED && !madvise(memory, bytes, MADV_NOHUGEPAGE));
	for (uint64_t at = 0; at < bytes; at += 4 * KiB)
		((volatile char *)memory)[at] = 1;
	return memory;
}

static inline struct heap heap_in(const char *name, const char *limit)
{
	cgroup_make(name, limit);
	cgroup_join(name);
	return new_heap();
}

#endif /* DOMAINS_H */
