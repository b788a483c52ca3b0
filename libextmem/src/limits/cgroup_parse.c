// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../base/util.h"
#include "room.h"

/* Larger figures mean "no limit", and must not overflow a sum. */
#define MAX_NUMBER	(1ULL << 60)

static const char *skip_words(const char *text, int words)
{
	while (words--) {
		text += strcspn(text, " \n");
		text += *text == ' ';
	}
	return text;
}

/* The kernel writes a blank or a backslash in a path as \ooo. */
static bool copy_path(char *path, const char *word)
{
	size_t len = 0;

	for (; *word && *word != ' ' && len < PATH_MAX - 1; word++) {
		if (*word == '\\' && strspn(word + 1, "01234567") >= 3) {
			path[len++] = (word[1] & 7) << 6 | (word[2] & 7) << 3 | (word[3] & 7);
			word += 3;
		} else {
			path[len++] = *word;
		}
	}
	path[len] = '\0';
	return *word == ' ' && *path == '/';
}

static bool lists_memory(const char *list, size_t len)
{
	const char *end = list + len;

	for (; list < end; list += strcspn(list, ",:\n") + 1)
		if (!strncmp(list, "memory", 6) && strchr(",:\n", list[6]))
			return true;
	return false;
}

/* A line of /proc/self/mountinfo. True if it mounts cgroup2, or version 1's memory hierarchy. */
bool extmem_parse_mount(const char *line, struct extmem_mount *mount)
{
	const char *type = strstr(line, " - "), *options;

	if (!type)
		return false;
	options = skip_words(type + 3, 2);
	if (!strncmp(type + 3, "cgroup2 ", 8))
		mount->version = 2;
	else if (!strncmp(type + 3, "cgroup ", 7) && lists_memory(options, strlen(options)))
		mount->version = 1;
	else
		return false;
	return copy_path(mount->root, skip_words(line, 3)) &&
	       copy_path(mount->point, skip_words(line, 4));
}

static const char *find_path(const char *text, int version)
{
	for (const char *line = text; *line; line += *line == '\n') {
		const char *list = line + strcspn(line, ":\n");
		size_t len = *list == ':' ? strcspn(++list, ":\n") : 0;

		if (list[len] == ':' && (version == 2 ? !len : lists_memory(list, len)))
			return list + len + 1;
		line = strchrnul(list, '\n');
	}
	return NULL;
}

/* From /proc/self/cgroup, the folder of our cgroup under @mount. */
int extmem_parse_cgroup(const char *text, const struct extmem_mount *mount, char *dir, size_t size)
{
	const char *path = find_path(text, mount->version);
	size_t root_len = strcmp(mount->root, "/") ? strlen(mount->root) : 0;
	int len;

	if (!path || strncmp(path, mount->root, root_len) || !strchr("/\n", path[root_len]))
		return -ENOENT;
	path += root_len;
	len = strcspn(path, "\n");
	/* We have been moved out of our cgroup namespace. */
	if (!strncmp(path, "/..", 3) && (len == 3 || path[3] == '/'))
		return -ENOENT;
	len = snprintf(dir, size, "%s%.*s", mount->point, len == 1 ? 0 : len, path);
	return (size_t)len < size ? 0 : -ENAMETOOLONG;
}

/* False for "max", as for anything else that is not a number. */
bool extmem_parse_number(const char *text, uint64_t *value)
{
	uint64_t number;

	if (*text < '0' || *text > '9')
		return false;
	number = strtoull(text, NULL, 10);
	*value = MIN(number, MAX_NUMBER);
	return true;
}

/* The number on the line of memory.stat or meminfo that @key begins, in bytes; or 0. */
uint64_t extmem_parse_field(const char *text, const char *key)
{
	size_t len = strlen(key);
	uint64_t value = 0;

	for (const char *line = text; *line; line += *line == '\n') {
		if (!strncmp(line, key, len) && line[len] == ' ') {
			line += len + strspn(line + len, " ");
			extmem_parse_number(line, &value);
			if (!strncmp(line + strspn(line, "0123456789"), " kB", 3))
				value = MIN(value, MAX_NUMBER / KiB) * KiB;
			break;
		}
		line = strchrnul(line, '\n');
	}
	return value;
}
