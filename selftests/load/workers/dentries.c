// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: dentries BYTES
 *
 * Leave about BYTES of negative dentries. sysfs keeps them, where tmpfs does
 * not, and the longest names take the fewest look-ups.
 */
#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The dentry, and its name in the next kmalloc() size. */
#define DENTRY_BYTES	(192 + 512)

int main(int argc, char **argv)
{
	int dir = open("/sys/kernel", O_PATH);
	char name[NAME_MAX + 1] = "";

	if (argc != 2)
		errx(2, "usage: dentries BYTES");
	if (dir < 0)
		err(1, "/sys/kernel");

	memset(name, 'x', NAME_MAX);
	for (long left = atol(argv[1]); left > 0; left -= DENTRY_BYTES) {
		name[sprintf(name, "%x.%lx", getpid(), left)] = 'x';
		if (!faccessat(dir, name, F_OK, 0))
			errx(1, "%s exists", name);
	}
	return 0;
}
