// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
#include <errno.h>
#include <string.h>
#include <strings.h>

#include <extmem.h>

#define BLANKS	" \t\r\n"
#define DIGITS	"0123456789"
#define UNITS	"kmgt"

/* Returns the unit's power of two, or -1. */
static int parse_unit(const char *text)
{
	size_t len = strcspn(text, BLANKS);
	const char *unit = len ? strchr(UNITS, *text | 0x20) : NULL;
	const char *rest = text + !!unit;

	if (text[len + strspn(text + len, BLANKS)])
		return -1;
	len -= !!unit;
	if (len && !(len == 1 && !strncasecmp(rest, "b", 1)) &&
	    !(unit && len <= 2 && !strncasecmp(rest, "ib", len)))
		return -1;
	return unit ? 10 * (unit - UNITS + 1) : 0;
}

/* Not strtod(), which follows the host's locale and takes signs, exponents and "nan". */
int extmem_parse_size(const char *text, uint64_t *bytes)
{
	const char *whole = text + strspn(text, BLANKS);
	size_t whole_len = strspn(whole, DIGITS);
	const char *fraction = whole + whole_len + (whole[whole_len] == '.');
	size_t fraction_len = strspn(fraction, DIGITS);
	const char *end = fraction + fraction_len;
	int shift = parse_unit(end + strspn(end, BLANKS));
	uint64_t value = 0, part = 0;

	if (shift < 0 || !(whole_len + fraction_len))
		return -EINVAL;
	if (!shift && strspn(fraction, "0") < fraction_len)
		return -EINVAL;
	for (size_t i = 0; i < whole_len; i++) {
		value = value * 10 + (whole[i] - '0');
		if (value > EXTMEM_MAX_BYTES >> shift)
			return -ERANGE;
	}
	while (fraction_len--)
		part = (part + ((uint64_t)(fraction[fraction_len] - '0') << shift)) / 10;
	value = (value << shift) + part;
	if (value > EXTMEM_MAX_BYTES)
		return -ERANGE;
	*bytes = value;
	return 0;
}
