// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/*
 * The standalone interpreters run LUA_INIT before anything else. Our statement goes before
 * the user's, on the same line of the same variable, so that errors read as they did. It puts
 * the variable back, so neither the script nor its children ever see it.
 */
#include <ctype.h>
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "next.h"
#include "runtime.h"

static const char *variable;
static char *users_init;

/* A lua_CFunction, since Lua has no setenv(). */
EXPORTED int extmem_preload_restore_lua_init(void *state)
{
	if (users_init)
		setenv(variable, users_init, 1);
	else if (variable)
		unsetenv(variable);
	return 0;
}

/*
 * A program that embeds Lua has the same symbols, but would only pass the variable on to its
 * children. So the file must be called @name, perhaps with a version: lua5.4, luajit-2.1.0.
 */
static bool program_is_called(const char *name)
{
	char *path = realpath("/proc/self/exe", NULL);
	const char *rest;
	bool matches;

	if (!path)
		return false;
	rest = strrchr(path, '/') + 1;
	matches = !strncmp(rest, name, strlen(name));
	if (matches) {
		rest += strlen(name);
		matches = !*rest || isdigit((unsigned char)rest[*rest == '-']);
	}
	free(path);
	return matches;
}

static bool ignores_environment(const char *option, const char *value)
{
	return !strcmp(option, "-E");
}

static void put_string(FILE *code, const char *before, const char *string, const char *after)
{
	fprintf(code, "%s'", before);
	for (; *string; string++)
		fprintf(code, "\\%03d", (unsigned char)*string);
	fprintf(code, "'%s", after);
}

/* The interpreter reports a file that does not load without a traceback, as this does. */
static void put_init_file(FILE *code, const char *path)
{
	put_string(code, "local init, problem = loadfile(", path, ") ");
	put_string(code, "if not init then io.stderr:write(", program_invocation_name,
		   ", ': ', problem, '\\n') os.exit(1, true) end return init()");
}

static void set_init(const char *preload, const char *driver)
{
	char *init = NULL;
	size_t length;
	FILE *code = open_memstream(&init, &length);

	if (!code)
		return;
	put_string(code, "pcall(function() package.loadlib(", preload,
		   ", 'extmem_preload_restore_lua_init')() ");
	put_string(code, "package.loadlib(", driver,
		   ", 'luaopen_extmem_watch')('extmem.watch') end); ");
	if (users_init && *users_init == '@')
		put_init_file(code, users_init + 1);
	else if (users_init)
		fputs(users_init, code);
	if (!fclose(code))
		setenv(variable, init, 1);
	free(init);
}

static void start_by(const char *name, const char *driver_name)
{
	char *driver = driver_path(driver_name), *preload = preload_path();
	const char *theirs = getenv(name);

	if (driver && preload && !has_option(ignores_environment)) {
		variable = name;
		users_init = theirs ? strdup(theirs) : NULL;
		if (users_init || !theirs)
			set_init(preload, driver);
	}
	free(preload);
	free(driver);
}

/* From 5.2, Lua prefers the variable that has its version in its name. */
static void start_version(char minor)
{
	static char versioned[] = "LUA_INIT_5_x";
	char driver[] = "lua5.x.so";

	*strchr(versioned, 'x') = minor;
	*strchr(driver, 'x') = minor;
	if (minor == '1' || (getenv("LUA_INIT") && !getenv(versioned)))
		start_by("LUA_INIT", driver);
	else
		start_by(versioned, driver);
}

static void lua_find(void)
{
	const char *ident = find_symbol(RTLD_DEFAULT, "lua_ident");
	const char *version = ident ? strstr(ident, "Lua 5.") : NULL;

	if (version && program_is_called("lua"))
		start_version(version[strlen("Lua 5.")]);
	else if (find_symbol(RTLD_DEFAULT, "luaJIT_setmode") && program_is_called("luajit"))
		start_by("LUA_INIT", "luajit.so");
}
RUNTIME_FINDER(lua_find);
