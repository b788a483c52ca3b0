/* SPDX-License-Identifier: GPL-2.0-only */
/* What the tests in C share. */
#ifndef HELPERS_H
#define HELPERS_H

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* The harness's 30 s are too few in a slow guest. The runner has a limit for each program. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT	7200

#define KiB	((uint64_t)1 << 10)
#define MiB	((uint64_t)1 << 20)
#define GiB	((uint64_t)1 << 30)
#define FRAME	(205 * KiB)
#define NOBODY	65534

/* For set-up and for child processes, where the harness's assertions cannot go. */
#define must(condition)	check_that(condition, __FILE__, __LINE__, #condition)

static inline void check_that(bool holds, const char *file, int line, const char *text)
{
	if (holds)
		return;
	dprintf(STDERR_FILENO, "# %s:%d: failed: %s (%s)\n", file, line, text, strerror(errno));
	abort();
}

static inline uint64_t now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Whether the condition came true in time. */
#define within_ms(ms, condition) ({					\
	uint64_t deadline_ = now_ms() + (ms);				\
	bool met_;							\
									\
	for (met_ = (condition); !met_ && now_ms() < deadline_; met_ = (condition)) \
		usleep(1000);						\
	met_;								\
})

#define eventually(condition)	within_ms(20000, condition)

/* A child that cannot outlive the test. */
static inline pid_t spawn(void)
{
	pid_t pid = fflush(NULL) ? -1 : fork();

	must(pid >= 0);
	if (!pid)
		prctl(PR_SET_PDEATHSIG, SIGKILL);
	return pid;
}

/* The exit status, or 128 plus the signal. */
static inline int reap(pid_t pid)
{
	int status;

	must(waitpid(pid, &status, 0) == pid);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static inline void await_stop(pid_t pid)
{
	int status;

	must(waitpid(pid, &status, WUNTRACED) == pid && WIFSTOPPED(status));
}

static inline void end_child(pid_t pid)
{
	kill(pid, SIGKILL);
	reap(pid);
}

static inline void become(uid_t id)
{
	must(!setresgid(id, id, id) && !setresuid(id, id, id));
	prctl(PR_SET_DUMPABLE, 1);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
}

__attribute__((format(printf, 2, 3)))
static inline bool write_file(const char *path, const char *format, ...)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);
	va_list args;
	bool done;

	if (fd < 0)
		return false;
	va_start(args, format);
	done = vdprintf(fd, format, args) > 0;
	va_end(args);
	close(fd);
	return done;
}

/* The rest of a file, valid until the next call. */
static inline char *read_fd(int fd)
{
	static char text[1 << 20];
	size_t len = 0;
	ssize_t got;

	while ((got = read(fd, text + len, sizeof(text) - 1 - len)) > 0)
		len += got;
	text[len] = '\0';
	return text;
}

static inline char *read_file(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	char *text = read_fd(fd);

	if (fd >= 0)
		close(fd);
	return text;
}

static inline int count_lines(const char *text)
{
	int lines = 0;

	for (; *text; text++)
		lines += *text == '\n';
	return lines;
}

static inline uint64_t random_below(uint64_t *seed, uint64_t bound)
{
	*seed = *seed * 6364136223846793005ULL + 1442695040888963407ULL;
	return bound ? (*seed >> 32 | *seed << 32) % bound : 0;
}

#endif /* HELPERS_H */
