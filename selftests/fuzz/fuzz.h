/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef FUZZ_H
#define FUZZ_H

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void require(int condition)
{
	if (!condition)
		abort();
}

/* In a block of its own size, so that ASan sees a read past the NUL. */
static inline char *as_text(const uint8_t *data, size_t size)
{
	return strndup((const char *)data, size);
}

#endif /* FUZZ_H */
