/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* Units, arithmetic, lists, atomics and clocks. */
#ifndef EXTMEM_UTIL_H
#define EXTMEM_UTIL_H

#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/param.h>
#include <sys/types.h>
#include <time.h>

#include "queue.h"

#define KiB	((uint64_t)1 << 10)
#define MiB	((uint64_t)1 << 20)
#define GiB	((uint64_t)1 << 30)
#define MSEC	((uint64_t)1000000)
#define SEC	(1000 * MSEC)
#define NEVER	UINT64_MAX

#define ARRAY_SIZE(a)	(sizeof(a) / sizeof((a)[0]))
#define container_of(ptr, type, member)	((type *)((char *)(ptr) - offsetof(type, member)))
#define LOAD(x)		__atomic_load_n(&(x), __ATOMIC_RELAXED)
#define STORE(x, v)	__atomic_store_n(&(x), v, __ATOMIC_RELAXED)
#define ATOMIC_ADD(x, v)	__atomic_add_fetch(&(x), v, __ATOMIC_RELAXED)
#define likely(x)	__builtin_expect(!!(x), 1)
#define NOINLINE	__attribute__((noinline))
#define PRINTF(f)	__attribute__((format(printf, f, (f) + 1)))

static inline uint64_t minus(uint64_t a, uint64_t b)
{
	return a > b ? a - b : 0;
}

static inline uint64_t distance(uint64_t a, uint64_t b)
{
	return a > b ? a - b : b - a;
}

static inline uint64_t clamp(uint64_t value, uint64_t low, uint64_t high)
{
	return MIN(MAX(value, low), high);
}

/* The constant is 2^64 over the golden ratio. */
static inline uint64_t hash_bits(uint64_t key, unsigned int bits)
{
	return key * 0x9e3779b97f4a7c15 >> (64 - bits);
}

/* For a table of objects. One multiplication alone makes clusters at certain strides. */
static inline uint64_t hash_address(uint64_t address, unsigned int bits)
{
	uint64_t hash = hash_bits(address, 64);

	return hash_bits(hash ^ hash >> 32, bits);
}

/* GCC refuses __atomic_thread_fence() under ThreadSanitizer. */
static inline void full_barrier(void)
{
#ifdef __SANITIZE_THREAD__
	static int word;

	__atomic_exchange_n(&word, 0, __ATOMIC_SEQ_CST);
#else
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
#endif
}

static inline uint64_t extmem_clock_ns(clockid_t clock)
{
	struct timespec now = { 0 };

	clock_gettime(clock, &now);
	return now.tv_sec * SEC + now.tv_nsec;
}

static inline uint64_t extmem_now(void)
{
	return extmem_clock_ns(CLOCK_MONOTONIC);
}

static inline struct timespec extmem_timespec(uint64_t ns)
{
	return (struct timespec){ .tv_sec = ns / SEC, .tv_nsec = ns % SEC };
}

/* We may run between the host's call and its use of errno, and are no cancellation point. */
struct extmem_saved {
	int errno_value;
	int cancel_state;
};

static inline struct extmem_saved extmem_save(void)
{
	struct extmem_saved saved = { .errno_value = errno };

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &saved.cancel_state);
	return saved;
}

static inline void extmem_restore(struct extmem_saved saved)
{
	pthread_setcancelstate(saved.cancel_state, NULL);
	errno = saved.errno_value;
}

#endif /* EXTMEM_UTIL_H */
