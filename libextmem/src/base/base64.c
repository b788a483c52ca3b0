// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/* musl has no b64_pton(). This accepts what that does: RFC 4648, with white space anywhere. */
#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "base64.h"

int extmem_base64_decode(const char *text, unsigned char *data, size_t size)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	unsigned int spare = 0, spare_bits = 0;
	size_t len = 0, pads = 0;

	for (; *text; text++) {
		const char *digit = strchr(digits, *text);

		pads += *text == '=';
		if (*text == '=' || isspace((unsigned char)*text))
			continue;
		if (!digit || pads)
			return -EINVAL;
		spare = spare << 6 | (digit - digits);
		spare_bits += 6;
		if (spare_bits < 8)
			continue;
		if (len == size)
			return -EINVAL;
		spare_bits -= 8;
		data[len++] = spare >> spare_bits;
		spare &= (1U << spare_bits) - 1;
	}
	/* Each of at most two pads stands for two spare bits, which are zero. */
	return !spare && pads <= 2 && spare_bits == 2 * pads ? (int)len : -EINVAL;
}
