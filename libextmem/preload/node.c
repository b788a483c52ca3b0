// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/* Node loads the driver by a --require in NODE_OPTIONS, which the driver takes out again. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "next.h"
#include "runtime.h"

#define OPTIONS		"NODE_OPTIONS"
#define ADDED		"EXTMEM_NODE_OPTIONS_ADDED"
/* Node 18 has V8 10. */
#define OLDEST_V8	10

/* With an option that begins so, Node may refuse the script, or put it in a snapshot. */
static const char *const forbidding[] = {
	"--permission", "--experimental-permission", "--experimental-policy", "--policy-integrity",
	"--build-snapshot", "--snapshot-blob", "--experimental-sea-config", "--build-sea",
	"--experimental-config-file", "--experimental-default-config-file",
};

/* Electron has these symbols too, but another suffix, and it warns of NODE_OPTIONS. */
static bool is_node(void)
{
	const char *(*v8_version)(void);

	if (!find_symbol(RTLD_DEFAULT, "_ZN4node5StartEiPPc"))
		return false;
	v8_version = find_symbol(RTLD_DEFAULT, "_ZN2v82V810GetVersionEv");
	return v8_version && strstr(v8_version(), "-node") && atoi(v8_version()) >= OLDEST_V8;
}

/* Node takes an underscore for a dash. */
static bool begins_with(const char *text, const char *option)
{
	for (; *option; text++, option++)
		if ((*text == '_' ? '-' : *text) != *option)
			return false;
	return true;
}

static bool is_forbidding(const char *option)
{
	for (size_t i = 0; i < ARRAY_SIZE(forbidding); i++)
		if (begins_with(option, forbidding[i]))
			return true;
	return false;
}

static bool holds_forbidding(const char *options)
{
	for (; *options; options++)
		if (is_forbidding(options))
			return true;
	return false;
}

/* To read a pipe would take its text away from Node. */
static bool may_set_options(const char *path)
{
	bool found = false;
	char *line = NULL;
	struct stat st;
	size_t size;
	FILE *file;

	if (stat(path, &st))
		return false;
	file = S_ISREG(st.st_mode) ? fopen(path, "re") : NULL;
	if (!file)
		return true;
	while (!found && getline(&line, &size, file) > 0)
		found = strstr(line, OPTIONS);
	free(line);
	fclose(file);
	return found;
}

/* Node ignores the NODE_OPTIONS of an --env-file if the environment has the variable. */
static bool rules_out_driver(const char *option, const char *value)
{
	const char *equals = strchr(option, '=');

	if (begins_with(option, "--env-file"))
		return !getenv(OPTIONS) && may_set_options(equals ? equals + 1 : value);
	return is_forbidding(option);
}

/* A parent that ran no script, such as "node --run", has left its addition in place. */
static void remove_inherited(void)
{
	const char *added = getenv(ADDED), *options = getenv(OPTIONS);
	size_t length = added ? strlen(added) : 0;

	if (length && options && !strncmp(options, added, length)) {
		if (options[length] || added[length - 1] == ' ')
			setenv(OPTIONS, options + length, 1);
		else
			unsetenv(OPTIONS);
	}
	unsetenv(ADDED);
}

static void add_require(const char *script)
{
	const char *theirs = getenv(OPTIONS);
	char *options = NULL;
	size_t length, ours;
	FILE *text = open_memstream(&options, &length);

	if (!text)
		return;
	fputs("--require \"", text);
	for (; *script; script++)
		fprintf(text, "%s%c", strchr("\"\\", *script) ? "\\" : "", *script);
	fputs(theirs ? "\" " : "\"", text);
	ours = ftell(text);
	fputs(theirs ?: "", text);
	if (!fclose(text) && !setenv(OPTIONS, options, 1)) {
		options[ours] = '\0';
		setenv(ADDED, options, 1);
	}
	free(options);
}

static void node_find(void)
{
	char *script;

	if (!is_node())
		return;
	remove_inherited();
	script = driver_path("node/preloaded.js");
	if (script && !holds_forbidding(getenv(OPTIONS) ?: "") && !has_option(rules_out_driver))
		add_require(script);
	free(script);
}
RUNTIME_FINDER(node_find);
