// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/* The driver for .NET. StartupHook.cs makes the calls that only managed code can. */
#include <stdlib.h>
#include <string.h>

#include <extmem/vm.h>

#define HOOKS	"DOTNET_STARTUP_HOOKS"
#define OURS	"/Extmem.Hook.dll"

static int (*collect_in_dotnet)(int full, int may_override);

static enum extmem_answer collect(const struct extmem_request *request)
{
	return collect_in_dotnet(request->kind == EXTMEM_FULL, extmem_may_override(request)) ?
	       EXTMEM_DONE : EXTMEM_DECLINED;
}

/* The runtime has read the variable, and the program and its children should see the user's. */
static void restore_variable(void)
{
	const char *hooks = getenv(HOOKS), *ours = hooks ? strstr(hooks, OURS) : NULL;
	const char *rest = ours ? ours + strlen(OURS) : NULL;

	if (!ours || rest != strchrnul(hooks, ':'))
		return;
	if (*rest)
		setenv(HOOKS, rest + 1, 1);
	else
		unsetenv(HOOKS);
}

EXTMEM_API int extmem_dotnet_has_time(void)
{
	return extmem_vm_has_time();
}

/* Returns the user's hooks, or NULL, in case the runtime has copied the environment. */
EXTMEM_API char *extmem_dotnet_start(typeof(collect_in_dotnet) collector, void (*finalize)(void),
				     uint64_t (*collections)(void))
{
	static const char *const libraries[] = {
		"libcoreclr.so", "libclrjit.so", "libclrgc.so", "libclrgcexp.so", NULL
	};
	const struct extmem_vm vm = {
		.size = sizeof(vm),
		.name = "dotnet",
		.abilities = EXTMEM_CAN_YOUNG,
		.libraries = libraries,
		.collect = collect,
		.finalize = finalize,
		.collections = collections,
	};

	restore_variable();
	collect_in_dotnet = collector;
	extmem_vm_start(&vm);
	return getenv(HOOKS);
}
