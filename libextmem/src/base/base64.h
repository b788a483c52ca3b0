/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
#ifndef EXTMEM_BASE_BASE64_H
#define EXTMEM_BASE_BASE64_H

#include <stddef.h>

/* Returns the length, or -EINVAL if @text is not padded Base64 or needs more than @size bytes. */
int extmem_base64_decode(const char *text, unsigned char *data, size_t size);

#endif /* EXTMEM_BASE_BASE64_H */
