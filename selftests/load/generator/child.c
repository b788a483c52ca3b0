// SPDX-License-Identifier: GPL-2.0-only
/*
 * A worker as the run sees it. Its stdin is a socket, on which it gets a line
 * when its stage starts and end-of-file when the run ends. A command answers on
 * the same socket, its stdout; the model writes its progress directly.
 */
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "load.h"

/* If the host itself runs out of memory, the workers go first. */
static void volunteer_for_oom(void)
{
	int fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);

	if (fd < 0 || dprintf(fd, "1000") < 0)
		err(EXIT_TROUBLE, "cannot raise oom_score_adj");
	close(fd);
}

static void become_worker(const struct child *child, const struct options *options, int socket)
{
	const struct group *group = child->group;
	const struct policy *policy = group->bystander ? policy_find("none") : options->policy;

	setpgid(0, 0);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	volunteer_for_oom();
	if (options->limit)
		cgroup_enter(options);
	policy_export(policy);
	dup2(socket, STDIN_FILENO);

	if (group->command) {
		dup2(socket, STDOUT_FILENO);
		execl("/bin/sh", "sh", "-c", group->command, NULL);
		err(EXIT_TROUBLE, "/bin/sh");
	}
	worker_run(options, group, policy, child->progress);
	exit(0);
}

void child_start(struct child *child, const struct options *options)
{
	int pair[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair))
		err(EXIT_TROUBLE, "cannot connect to a worker");
	child->progress->phase = PHASE_STARTING;
	fflush(stdout);
	child->pid = fork();
	if (child->pid < 0)
		err(EXIT_TROUBLE, "cannot start a worker");
	if (!child->pid)
		become_worker(child, options, pair[1]);
	setpgid(child->pid, 0);
	close(pair[1]);
	child->socket = pair[0];
}

void child_release(const struct child *child)
{
	send(child->socket, "go\n", 3, MSG_NOSIGNAL);
}

void child_stop(const struct child *child)
{
	child->progress->stop = true;
	shutdown(child->socket, SHUT_WR);
}

static bool read_figure(const char *line, const char *key, _Atomic uint64_t *figure)
{
	if (strncmp(line, key, strlen(key)))
		return false;
	*figure = strtoull(line + strlen(key), NULL, 10);
	return true;
}

static void read_line(struct progress *progress, const char *line)
{
	if (!strcmp(line, "ready")) {
		if (progress->phase < PHASE_SET_UP)
			progress->phase = PHASE_SET_UP;
	} else if (!read_figure(line, "made ", &progress->made) &&
		   !read_figure(line, "collections ", &progress->collections) &&
		   !read_figure(line, "collect_ns ", &progress->collect_ns)) {
		fprintf(stderr, "%s\n", line);
	}
}

/* Reads what a command has printed so far. */
void child_listen(struct child *child)
{
	char text[4096];
	ssize_t length;

	do {
		length = recv(child->socket, text, sizeof(text), MSG_DONTWAIT);
		for (ssize_t i = 0; i < length; i++) {
			if (text[i] != '\n' && text[i] != '\r')
				child->line[child->length++] = text[i];
			if (text[i] != '\n' && child->length < sizeof(child->line) - 1)
				continue;
			child->line[child->length] = '\0';
			child->length = 0;
			read_line(child->progress, child->line);
		}
	} while (length > 0 && child->progress->phase == PHASE_ENDED);
}
