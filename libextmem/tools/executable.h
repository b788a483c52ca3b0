/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* Whether the loader will put a preload into a program. */
#ifndef EXTMEMCTL_EXECUTABLE_H
#define EXTMEMCTL_EXECUTABLE_H

/*
 * Says why the preload cannot work in @command, or in its interpreter if it is a script:
 * "/usr/bin/passwd is set-user-ID". The caller frees that. NULL if no reason is known.
 */
char *executable_obstacle(const char *command);

#endif
