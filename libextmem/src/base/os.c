// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "error.h"
#include "os.h"

/* Under 64, since Linux is slow to enlarge the table of a process that has threads. */
#define FIRST_FD	48
/* Our threads run a runtime's collector and finalizers, and musl's default stack is 128 KiB. */
#define MIN_STACK_BYTES	MiB

/* musl has none, and needs none: its free() gives pages back by itself. */
int malloc_trim(size_t pad) __attribute__((weak));

/*
 * An inode does not identify a descriptor: every epoll set and timer has the same one.
 * So ours also carry EXTMEM_SIGNAL, which tells them from the host's, and the latest
 * claim on their number, which tells them from one that we opened after a close.
 */
static uint32_t claims[1 << 16];

static int create_thread(pthread_t *thread, void *(*run)(void *), void *arg)
{
	pthread_attr_t attr;
	size_t bytes;
	int err = pthread_attr_init(&attr);

	if (err)
		return err;
	if (!pthread_attr_getstacksize(&attr, &bytes) && bytes < MIN_STACK_BYTES)
		pthread_attr_setstacksize(&attr, MIN_STACK_BYTES);
	err = pthread_create(thread, &attr, run, arg);
	pthread_attr_destroy(&attr);
	return err;
}

/* The host's signals are for the host's threads. */
int extmem_thread_start(pthread_t *thread, void *(*run)(void *), void *arg)
{
	sigset_t all, old;
	int err;

	sigfillset(&all);
	err = pthread_sigmask(SIG_SETMASK, &all, &old);
	if (err)
		return -err;
	err = create_thread(thread, run, arg);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	return -err;
}

void extmem_trim_malloc(void)
{
	if (malloc_trim)
		malloc_trim(0);
}

/* With no stdio, since the caller may be an allocator's hook. A long file is cut. */
ssize_t extmem_read_file(const char *path, char *text, size_t size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t len;

	if (fd < 0)
		return -errno;
	/* Should the host reuse the number this instant, pread() takes nothing from its file. */
	len = pread(fd, text, size - 1, 0);
	if (len < 0)
		len = -errno;
	close(fd);
	text[MAX(len, 0)] = '\0';
	return len;
}

/* The low numbers are the host's. One that was started with no stdout must not print into ours. */
static int move_up(int low)
{
	int fd = fcntl(low, F_DUPFD_CLOEXEC, FIRST_FD);

	if (fd < 0 && low > STDERR_FILENO)
		return low;
	if (fd < 0)
		fd = fcntl(low, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	close(low);
	return fd;
}

/* @fd may be a failed call's result. Returns the descriptor or a negative errno. */
int extmem_fd_adopt(struct extmem_fd *owned, int fd)
{
	struct stat st;
	int err;

	if (fd >= 0 && fd < FIRST_FD)
		fd = move_up(fd);
	if (fd < 0)
		return -errno;
	if (fstat(fd, &st) || fcntl(fd, F_SETSIG, EXTMEM_SIGNAL)) {
		err = -errno;
		close(fd);
		return err;
	}
	*owned = (struct extmem_fd){
		.open = true,
		.fd = fd,
		.claim = ATOMIC_ADD(claims[fd % ARRAY_SIZE(claims)], 1),
		.device = st.st_dev,
		.inode = st.st_ino,
	};
	return fd;
}

/* Returns the descriptor, or -EBADF if it is not ours any more. */
int extmem_fd_get(struct extmem_fd *owned)
{
	struct stat st;

	owned->open = owned->open && LOAD(claims[owned->fd % ARRAY_SIZE(claims)]) == owned->claim &&
		      !fstat(owned->fd, &st) && st.st_dev == owned->device &&
		      st.st_ino == owned->inode && fcntl(owned->fd, F_GETSIG) == EXTMEM_SIGNAL;
	return owned->open ? owned->fd : -EBADF;
}

void extmem_fd_close(struct extmem_fd *owned)
{
	if (extmem_fd_get(owned) >= 0)
		close(owned->fd);
	owned->open = false;
}

uint64_t extmem_resident_bytes(struct extmem_fd *statm)
{
	uint64_t resident = 0, shared = 0;
	char text[128] = "", *at = text;
	int fd = extmem_fd_get(statm);

	if (fd < 0)
		fd = extmem_fd_adopt(statm, open("/proc/self/statm", O_RDONLY | O_CLOEXEC));
	if (fd >= 0 && pread(fd, text, sizeof(text) - 1, 0) > 0 && strtoull(at, &at, 10)) {
		resident = strtoull(at, &at, 10);
		shared = strtoull(at, &at, 10);
	}
	extmem_set_lack(LACK_RESIDENT, !resident);
	return minus(resident, shared) * sysconf(_SC_PAGESIZE);
}
