// SPDX-License-Identifier: GPL-2.0-only
#include <extmem.h>

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = as_text(data, size);
	uint64_t bytes = UINT64_MAX;

	require(extmem_parse_size(text, &bytes) ? bytes == UINT64_MAX : bytes <= EXTMEM_MAX_BYTES);
	free(text);
	return 0;
}
