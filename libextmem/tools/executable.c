// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
#include <fcntl.h>
#include <link.h>
#include <stdbool.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <glib.h>

#include "executable.h"

/* These two are the kernel's limits. */
#define MAX_SCRIPT_DEPTH	5
#define HEAD_SIZE		256

#define OUR_CLASS	(sizeof(void *) == 8 ? ELFCLASS64 : ELFCLASS32)

union head {
	char text[HEAD_SIZE + 1];
	ElfW(Ehdr) elf;
};

static bool read_at(const char *path, void *buffer, size_t size, off_t offset)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	bool got = fd >= 0 && pread(fd, buffer, size, offset) > 0;

	if (fd >= 0)
		close(fd);
	return got;
}

/* The loader ignores LD_PRELOAD only if the program would really gain a privilege. */
static const char *privilege_of(const char *path, const struct stat *st)
{
	struct statvfs fs;

	if (prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1 ||
	    (!statvfs(path, &fs) && fs.f_flag & ST_NOSUID))
		return NULL;
	if (st->st_mode & S_ISUID && st->st_uid != getuid())
		return "is set-user-ID";
	if (st->st_mode & S_ISGID && st->st_mode & 0010 && st->st_gid != getgid())
		return "is set-group-ID";
	if (getuid() && getxattr(path, "security.capability", NULL, 0) > 0)
		return "has file capabilities";
	return NULL;
}

static const char *linking_of(const char *path, const ElfW(Ehdr) * elf)
{
	g_autofree char *name = g_path_get_basename(path);

	if (elf->e_ident[EI_CLASS] != OUR_CLASS)
		return "is built for another word size";
	for (size_t i = 0; i < elf->e_phnum; i++) {
		ElfW(Phdr) segment = {};

		if (!read_at(path, &segment, sizeof(segment), elf->e_phoff + i * sizeof(segment)) ||
		    segment.p_type == PT_INTERP)
			return NULL;
	}
	/* The loader, run as a command, names no loader either. */
	if (g_str_has_prefix(name, "ld-") || !strcmp(name, "ld.so"))
		return NULL;
	return "is statically linked";
}

/* "#!/usr/bin/env -S NAME=VALUE node" gives node. */
static char *interpreter_of(char *line)
{
	char *rest, *word;

	line[strcspn(line, "\n")] = '\0';
	word = strtok_r(line, " \t", &rest);
	if (!word || !g_str_has_suffix(word, "/env"))
		return g_strdup(word);
	do
		word = strtok_r(NULL, " \t", &rest);
	while (word && (*word == '-' || strchr(word, '=')));
	return word ? g_find_program_in_path(word) : NULL;
}

static char *obstacle_in(const char *path, int depth)
{
	g_autofree char *interpreter = NULL;
	union head head = {};
	const char *reason;
	struct stat st;

	if (!path || depth > MAX_SCRIPT_DEPTH || stat(path, &st) || !S_ISREG(st.st_mode))
		return NULL;
	if (read_at(path, &head, HEAD_SIZE, 0) && g_str_has_prefix(head.text, "#!")) {
		interpreter = interpreter_of(head.text + 2);
		return obstacle_in(interpreter, depth + 1);
	}
	reason = privilege_of(path, &st);
	if (!reason && !memcmp(head.text, ELFMAG, SELFMAG))
		reason = linking_of(path, &head.elf);
	if (!reason)
		return NULL;
	return g_strdup_printf("%s%s %s", depth ? "its interpreter " : "", path, reason);
}

char *executable_obstacle(const char *command)
{
	g_autofree char *path = g_find_program_in_path(command);

	return obstacle_in(path, 0);
}
