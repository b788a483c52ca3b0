/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* Threads, files and descriptors, in a process that belongs to somebody else. */
#ifndef EXTMEM_BASE_OS_H
#define EXTMEM_BASE_OS_H

#include <signal.h>

#include "util.h"

/* Linux never sends this signal. It marks our descriptors, and wakes our own thread. */
#define EXTMEM_SIGNAL	SIGSTKFLT

#ifdef __GLIBC__
/*
 * For a thread's variable that is read inside malloc(), where glibc must not allocate it.
 * musl allocates every such variable in dlopen(), and refuses a library that has this model.
 */
#define EXTMEM_EAGER_TLS	__attribute__((tls_model("initial-exec")))
/* sigevent(7) has this name, and musl, but not every glibc. */
#ifndef sigev_notify_thread_id
#define sigev_notify_thread_id	_sigev_un._tid
#endif
#else
#define EXTMEM_EAGER_TLS
#endif

int extmem_thread_start(pthread_t *thread, void *(*run)(void *), void *arg);
void extmem_trim_malloc(void);
ssize_t extmem_read_file(const char *path, char *text, size_t size);

/* A descriptor that the host may close, and whose number it may then reuse. */
struct extmem_fd {
	bool open;
	bool watched;	/* for its user to set; a new descriptor is not */
	int fd;
	uint32_t claim;
	dev_t device;
	ino_t inode;
};

int extmem_fd_adopt(struct extmem_fd *owned, int fd);
int extmem_fd_get(struct extmem_fd *owned);
void extmem_fd_close(struct extmem_fd *owned);

/* Anonymous resident memory, or 0 if it cannot be read. It leaves @statm open for the next call. */
uint64_t extmem_resident_bytes(struct extmem_fd *statm);

/* Linux makes a thread's CPU clock from its tid. 6 is CPUCLOCK_PERTHREAD_MASK | CPUCLOCK_SCHED. */
static inline clockid_t extmem_thread_clock(pid_t tid)
{
	return (clockid_t)(~(unsigned int)tid << 3 | 6);
}

#endif /* EXTMEM_BASE_OS_H */
