// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause

package extmem

/*
#cgo CFLAGS: -D_GNU_SOURCE
#cgo LDFLAGS: -ldl
#include <dlfcn.h>
#include <stdint.h>

int extmemCollect(int mayOverride, int giveBack);
uint64_t extmemCollections(void);

static void start(void)
{
	void (*start_driver)(int (*)(int, int), uint64_t (*)(void));

	start_driver = dlsym(RTLD_DEFAULT, "extmem_preload_start_go");
	if (start_driver)
		start_driver(extmemCollect, extmemCollections);
	else
		dlerror();
}
*/
import "C"

func init() {
	C.start()
}
