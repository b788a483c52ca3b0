// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../base/error.h"
#include "../base/os.h"
#include "../core/state.h"
#include "ledger.h"

static char *path;

/* Now, since the program may change its folder or its environment. */
__attribute__((constructor)) static void find_ledger(void)
{
	const char *name = secure_getenv("EXTMEM_LEDGER") ?: "";
	int len = strcspn(name, "\r\n");
	char *cwd;

	if (!len)
		return;
	cwd = *name == '/' ? NULL : getcwd(NULL, 0);
	if (asprintf(&path, "%s%s%.*s", cwd ?: "", cwd ? "/" : "", len, name) < 0)
		path = NULL;
	free(cwd);
}

void extmem_ledger_add(struct extmem_ledger *sums, struct extmem_heap *heap)
{
	struct extmem_state *state = extmem_heap_last_state(heap);
	struct extmem_page_stats *stats = &extmem_state_page(state)->stats;

	if (!extmem_state_live(state))
		return;
	sums->heaps++;
	sums->requests += LOAD(stats->requests);
	sums->collections += LOAD(stats->collections);
	sums->valve_firings += LOAD(stats->valve_firings);
	sums->valve_in_cycle += LOAD(stats->valve_in_cycle);
	sums->violations += LOAD(stats->violations);
	sums->verified_polls += LOAD(state->verified_polls);
	sums->max_poll_wait_bytes =
		MAX(sums->max_poll_wait_bytes, LOAD(stats->max_poll_wait_bytes));
}

static void escape_comm(char *out)
{
	char comm[17] = "";
	ssize_t len = extmem_read_file("/proc/self/comm", comm, sizeof(comm));

	strcpy(out, "-");
	for (ssize_t i = 0; i < len - 1; i++) {
		unsigned char c = comm[i];

		out += sprintf(out, c > ' ' && c < 127 && c != '\\' ? "%c" : "\\x%02x", c);
	}
}

/* One write() to a file opened for appending: lines stay whole however many processes exit. */
void extmem_ledger_write(const struct extmem_ledger *sums)
{
	char comm[16 * 4 + 1], line[512];
	int fd, len;

	if (!path)
		return;
	escape_comm(comm);
	len = snprintf(line, sizeof(line),
		       "extmem-ledger 1 pid=%d heaps=%" PRIu64 " requests=%" PRIu64
		       " collections=%" PRIu64 " valve_firings=%" PRIu64 " valve_in_cycle=%" PRIu64
		       " violations=%" PRIu64 " max_poll_wait_bytes=%" PRIu64
		       " verified_polls=%" PRIu64 " comm=%s\n",
		       getpid(), sums->heaps, sums->requests, sums->collections,
		       sums->valve_firings, sums->valve_in_cycle, sums->violations,
		       sums->max_poll_wait_bytes, sums->verified_polls, comm);
	fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, 0666);
	if (fd < 0 || write(fd, line, len) != len)
		extmem_log("cannot append to EXTMEM_LEDGER=%s: %s", path, strerror(errno));
	if (fd >= 0)
		close(fd);
}
