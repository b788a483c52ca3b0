/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* A command that we run, and all its descendants, whether or not they use extmem. */
#ifndef EXTMEMCTL_TREE_H
#define EXTMEMCTL_TREE_H

#include <signal.h>

#include "kills.h"

struct tree {
	pid_t root;
	int status;		/* the root's, from wait(), once it has ended */
	uint64_t cpu_ns;	/* of the processes that have ended */

	/* At the last look. */
	GHashTable *pids;
	uint64_t processes;
	uint64_t rss;

	/* The highest @rss, or the peak of any one process, whichever is more. */
	uint64_t peak_rss;
	uint64_t ended_peak_rss;
};

/* The command gets @mask as its blocked signals. Ends the program if it cannot be run. */
void tree_start(struct tree *tree, char **command, const sigset_t *mask);
/* Finds the processes again, and sums those that are selected. */
void tree_look(struct tree *tree, const struct selection *selection);
bool tree_has(const struct tree *tree, pid_t pid);
/* Waits for none, but takes all that have ended. Returns whether the root was among them. */
bool tree_reap(struct tree *tree, struct kills *kills);

#endif
