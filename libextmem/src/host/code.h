/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* Sets of libraries, in which malloc() can look for its caller with no lock and no loader. */
#ifndef EXTMEM_HOST_CODE_H
#define EXTMEM_HOST_CODE_H

#include "../base/util.h"

struct extmem_span {
	uintptr_t start, end;
};

/* One thread at a time adds, and any may look. */
struct extmem_code {
	unsigned int count;
	struct extmem_span spans[16];
};

/* Returns false if no file of that name is loaded. */
bool extmem_code_add_file(struct extmem_code *code, const char *name);
/* Compiled code is in no library, so it adds only the address. A full set holds everything. */
void extmem_code_add(struct extmem_code *code, const void *address);
bool extmem_code_has(const struct extmem_code *code, const void *address);

#endif /* EXTMEM_HOST_CODE_H */
