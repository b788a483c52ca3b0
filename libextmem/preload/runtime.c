// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "next.h"
#include "runtime.h"

#define BLANKS	" \t\n\v\f\r"

/* The linker puts these round the section. */
extern const runtime_finder __start_finders[] HIDDEN, __stop_finders[] HIDDEN;

void runtimes_find(void)
{
	for (const runtime_finder *find = __start_finders; find < __stop_finders; find++)
		(*find)();
}

/* The library reads the variable in the same way, and names a bad value. */
static bool mode_is_off(void)
{
	const char *mode = getenv("EXTMEM_MODE") ?: "";

	mode += strspn(mode, BLANKS);
	return !strncasecmp(mode, "off", 3) && !mode[3 + strspn(mode + 3, BLANKS)];
}

char *preload_path(void)
{
	Dl_info info;

	return dladdr(preload_path, &info) ? realpath(info.dli_fname, NULL) : NULL;
}

char *driver_path(const char *name)
{
	char *preload, *path;

	if (getauxval(AT_SECURE) || mode_is_off())
		return NULL;
	preload = preload_path();
	if (!preload)
		return NULL;
	*strrchr(preload, '/') = '\0';
	if (asprintf(&path, "%s/extmem/%s", preload, name) < 0)
		path = NULL;
	free(preload);
	if (path && !access(path, R_OK))
		return path;
	free(path);
	return NULL;
}

void *driver_symbol(const char *name, const char *symbol)
{
	char *path = driver_path(name);
	void *handle = path ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : NULL;

	if (path && !handle)
		dlerror();
	free(path);
	return handle ? find_symbol(handle, symbol) : NULL;
}

/* Each word ends in a NUL. Only glibc passes the arguments to a constructor. */
static char *read_command_line(size_t *length)
{
	FILE *file = fopen("/proc/self/cmdline", "re"), *copy;
	char *words = NULL;
	int c;

	if (!file)
		return NULL;
	copy = open_memstream(&words, length);
	if (copy) {
		while ((c = getc(file)) != EOF)
			putc(c, copy);
		fclose(copy);
	}
	fclose(file);
	return words;
}

/* A word that follows an option may be its value, so that word does not end the options. */
bool has_option(bool (*matches)(const char *option, const char *value))
{
	bool may_be_value = false, found = false;
	size_t length;
	char *words = read_command_line(&length);

	if (!words)
		return true;
	for (size_t at = strlen(words) + 1; at < length && !found;) {
		const char *word = words + at;
		bool is_option = *word == '-';

		if (!strcmp(word, "--") || (!is_option && !may_be_value))
			break;
		at += strlen(word) + 1;
		found = is_option && matches(word, at < length ? words + at : "");
		may_be_value = is_option && !strchr(word, '=');
	}
	free(words);
	return found;
}
