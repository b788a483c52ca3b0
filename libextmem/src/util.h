/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
#ifndef EXTMEM_UTIL_H
#define EXTMEM_UTIL_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/param.h>
#include <sys/types.h>
#include <time.h>

#define KiB	((uint64_t)1 << 10)
#define MiB	((uint64_t)1 << 20)
#define GiB	((uint64_t)1 << 30)
#define MSEC	((uint64_t)1000000)
#define SEC	(1000 * MSEC)
#define NEVER	UINT64_MAX

#define ARRAY_SIZE(a)	(sizeof(a) / sizeof((a)[0]))
#define LOAD(x)		__atomic_load_n(&(x), __ATOMIC_RELAXED)
#define STORE(x, v)	__atomic_store_n(&(x), v, __ATOMIC_RELAXED)
#define ATOMIC_ADD(x, v)	__atomic_add_fetch(&(x), v, __ATOMIC_RELAXED)
#define PRINTF(f)	__attribute__((format(printf, f, (f) + 1)))

static inline uint64_t minus(uint64_t a, uint64_t b)
{
	return a > b ? a - b : 0;
}

static inline uint64_t clamp(uint64_t value, uint64_t low, uint64_t high)
{
	return MIN(MAX(value, low), high);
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

uint64_t extmem_clock_ns(clockid_t clock);
int extmem_thread_start(pthread_t *thread, void *(*run)(void *), void *arg);
ssize_t extmem_read_file(const char *path, char *text, size_t size);
int extmem_copy_opts(void *to, size_t size, const void *from);

PRINTF(1) void extmem_log(const char *format, ...);
/* Sets extmem_last_error(), and returns -@err. */
PRINTF(2) int extmem_fail(int err, const char *format, ...);

/* A descriptor that the host may close, and whose number it may then reuse. */
struct extmem_fd {
	bool open;
	int fd;
	ino_t inode;
};

int extmem_fd_adopt(struct extmem_fd *owned, int fd);
int extmem_fd_get(struct extmem_fd *owned);
void extmem_fd_close(struct extmem_fd *owned);

#endif /* EXTMEM_UTIL_H */
