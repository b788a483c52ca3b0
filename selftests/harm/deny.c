// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: deny CALL COMMAND...
 *
 * Run a command for which one system call fails, as it might in a sandbox. CALL is a
 * call's name, or "threads" for the making of threads.
 */
#include <err.h>
#include <errno.h>
#include <sched.h>
#include <seccomp.h>
#include <string.h>
#include <unistd.h>

#define REFUSE	SCMP_ACT_ERRNO(EPERM)

/* A filter cannot read clone3()'s flags. fork() does not use that call. */
static int deny_threads(scmp_filter_ctx filter)
{
	return seccomp_rule_add(filter, SCMP_ACT_ERRNO(EAGAIN), SCMP_SYS(clone3), 0) ?:
	       seccomp_rule_add(filter, SCMP_ACT_ERRNO(EAGAIN), SCMP_SYS(clone), 1,
				SCMP_A0(SCMP_CMP_MASKED_EQ, CLONE_THREAD, CLONE_THREAD));
}

static int deny(scmp_filter_ctx filter, const char *name)
{
	int call = seccomp_syscall_resolve_name(name);

	if (!strcmp(name, "threads"))
		return deny_threads(filter);
	if (call == __NR_SCMP_ERROR)
		errx(2, "there is no system call named %s", name);
	return seccomp_rule_add(filter, REFUSE, call, 0);
}

int main(int argc, char **argv)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);

	if (argc < 3)
		errx(2, "usage: deny CALL COMMAND...");
	errno = filter ? -(deny(filter, argv[1]) ?: seccomp_load(filter)) : ENOMEM;
	if (errno)
		err(2, "cannot deny %s", argv[1]);
	execvp(argv[2], argv + 2);
	err(127, "cannot run %s", argv[2]);
}
