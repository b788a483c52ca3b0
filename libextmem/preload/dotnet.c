// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/* .NET runs the assemblies in DOTNET_STARTUP_HOOKS before Main(). The driver takes ours out. */
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "next.h"
#include "runtime.h"

#define HOOKS	"DOTNET_STARTUP_HOOKS"
#define CONFIG	".runtimeconfig.json"

/* @name is no longer than CONFIG. */
static bool has_beside(char *path, const char *name)
{
	memcpy(strrchr(path, '/') + 1, name, strlen(name) + 1);
	return !access(path, F_OK);
}

/*
 * A host exports no symbol. It is a C++ program that is called "dotnet", or has its
 * application's configuration beside it.
 */
static bool is_host(void)
{
	char path[PATH_MAX + sizeof(CONFIG)];
	ssize_t length = 0;

	if (find_symbol(RTLD_DEFAULT, "__cxa_throw"))
		length = readlink("/proc/self/exe", path, PATH_MAX);
	if (length <= 0)
		return false;
	path[length] = '\0';
	if (!strcmp(strrchr(path, '/') + 1, "dotnet"))
		return true;
	memcpy(path + length, CONFIG, sizeof(CONFIG));
	/* A trimmed program brings a runtime that could not load the hook, and would abort. */
	return !access(path, F_OK) &&
	       (!has_beside(path, "libcoreclr.so") || has_beside(path, "netstandard.dll"));
}

static void dotnet_find(void)
{
	char *hook = is_host() ? driver_path("Extmem.Hook.dll") : NULL, *all;
	const char *theirs = hook ? getenv(HOOKS) : NULL;

	/* A parent that ran no hooks has left ours in place. */
	if (hook && !strchr(hook, ':') && !(theirs && strstr(theirs, hook)) &&
	    asprintf(&all, "%s%s%s", hook, theirs ? ":" : "", theirs ?: "") > 0) {
		setenv(HOOKS, all, 1);
		free(all);
	}
	free(hook);
}
RUNTIME_FINDER(dotnet_find);
