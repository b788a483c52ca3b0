// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/* PHP calls a hook once it has started. Unlike a line in php.ini, that works with "php -n". */
#include <dlfcn.h>

#include "next.h"
#include "runtime.h"

static void php_find(void)
{
	void (*start)(void) = NULL;

	if (find_symbol(RTLD_DEFAULT, "zend_post_startup_cb"))
		start = driver_symbol("php.so", "extmem_php_start");
	if (start)
		start();
}
RUNTIME_FINDER(php_find);
