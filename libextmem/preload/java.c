// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/*
 * The launchers of a JDK load the JVM after main() has begun, so the driver starts at once and
 * waits for it. JAVA_TOOL_OPTIONS is no way in, since the JVM announces it on standard error.
 */
#include <dlfcn.h>

#include "next.h"
#include "runtime.h"

static void java_find(void)
{
	bool is_java = find_symbol(RTLD_DEFAULT, "JLI_Launch") ||
		       find_symbol(RTLD_DEFAULT, "JNI_CreateJavaVM");
	void (*start)(void) = is_java ? driver_symbol("java.so", "extmem_java_start") : NULL;

	if (start)
		start();
}
RUNTIME_FINDER(java_find);
