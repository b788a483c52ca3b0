// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <extmem.h>

#include "util.h"

/* Epoll and timer descriptors all share one inode, so ours also carry this never-sent signal. */
#define FD_MARK		SIGSTKFLT

static __thread char last_error[200];
static void (*log_function)(const char *message);

uint64_t extmem_clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * SEC + now.tv_nsec;
}

/* The host's signals are for the host's threads. */
int extmem_thread_start(pthread_t *thread, void *(*run)(void *), void *arg)
{
	sigset_t all, old;
	int err;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	err = pthread_create(thread, NULL, run, arg);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	return -err;
}

/* With no stdio, since the caller may be an allocator's hook. A long file is cut. */
ssize_t extmem_read_file(const char *path, char *text, size_t size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t len;

	if (fd < 0)
		return -errno;
	len = read(fd, text, size - 1);
	if (len < 0)
		len = -errno;
	close(fd);
	text[MAX(len, 0)] = '\0';
	return len;
}

/* A newer caller's struct is longer, and is understood if it leaves the rest zero. */
int extmem_copy_opts(void *to, size_t size, const void *from)
{
	size_t given = *(const size_t *)from;

	if (given < size || given > 4096)
		return extmem_fail(EINVAL, "the options' size member is %zu, not %zu", given, size);
	for (size_t i = size; i < given; i++)
		if (((const char *)from)[i])
			return extmem_fail(EINVAL, "an option needs a newer libextmem");
	memcpy(to, from, size);
	return 0;
}

void extmem_set_log(void (*log)(const char *message))
{
	STORE(log_function, log);
}

void extmem_log(const char *format, ...)
{
	void (*log)(const char *message) = LOAD(log_function);
	char message[400];
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	if (log)
		log(message);
	else
		fprintf(stderr, "extmem: %s\n", message);
}

int extmem_fail(int err, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(last_error, sizeof(last_error), format, args);
	va_end(args);
	return -err;
}

const char *extmem_last_error(void)
{
	return last_error;
}

/* @fd may be a failed call's result. Returns the descriptor or a negative errno. */
int extmem_fd_adopt(struct extmem_fd *owned, int fd)
{
	struct stat st;
	int err;

	/* A host that was started with no stdout must not print into ours. */
	if (fd >= 0 && fd <= STDERR_FILENO) {
		int low = fd;

		fd = fcntl(low, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
		close(low);
	}
	if (fd < 0)
		return -errno;
	if (fstat(fd, &st) || fcntl(fd, F_SETSIG, FD_MARK)) {
		err = -errno;
		close(fd);
		return err;
	}
	*owned = (struct extmem_fd){ .open = true, .fd = fd, .inode = st.st_ino };
	return fd;
}

/* Returns the descriptor, or -EBADF if it is not ours any more. */
int extmem_fd_get(struct extmem_fd *owned)
{
	struct stat st;

	owned->open = owned->open && !fstat(owned->fd, &st) && st.st_ino == owned->inode &&
		      fcntl(owned->fd, F_GETSIG) == FD_MARK;
	return owned->open ? owned->fd : -EBADF;
}

void extmem_fd_close(struct extmem_fd *owned)
{
	if (extmem_fd_get(owned) >= 0)
		close(owned->fd);
	owned->open = false;
}
