// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/* How an edge is spelt. Nothing here depends on the host's locale. */

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "search.h"

#define MAX_SHOWN	64	/* bytes of a name in a path */

static size_t name_length(const struct extmem_edge *edge)
{
	if (!edge->name)
		return 0;
	return edge->name_len ? edge->name_len : strlen(edge->name);
}

uint32_t extmem_edge_label(struct extmem_strings *strings, const struct extmem_edge *edge)
{
	char index[sizeof("[-9223372036854775808]")];

	if (edge->kind == EXTMEM_EDGE_INDEX) {
		snprintf(index, sizeof(index), "[%" PRId64 "]", edge->index);
		extmem_strings_puts(strings, index);
	} else {
		extmem_strings_put(strings, edge->name, name_length(edge));
	}
	return extmem_strings_end(strings);
}

/* Controls, line separators, and the marks that reorder text. */
static bool disturbs_a_line(uint32_t c)
{
	return c < 0x20 || (c >= 0x7f && c < 0xa0) || c == 0x61c || c == 0x200e || c == 0x200f ||
	       (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

/* The length of the UTF-8 character at @text, or 0 if it must be escaped. */
static size_t printable_length(const unsigned char *text, size_t left)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	uint32_t c = text[0];
	size_t len = 1;

	if (c >= 0x80) {
		if (c < 0xc0 || c >= 0xf8)
			return 0;
		len = 2 + (c >= 0xe0) + (c >= 0xf0);
		c &= 0x7f >> len;
	}
	for (size_t i = 1; i < len; i++) {
		if (i == left || (text[i] & 0xc0) != 0x80)
			return 0;
		c = c << 6 | (text[i] & 0x3f);
	}
	if (c < least[len] || c > 0x10ffff || (c >= 0xd800 && c <= 0xdfff))
		return 0;
	return disturbs_a_line(c) ? 0 : len;
}

static void put_escaped(struct extmem_strings *strings, const char *before, const char *name,
			size_t len, const char *after)
{
	size_t i = 0;

	extmem_strings_puts(strings, before);
	while (i < len && i < MAX_SHOWN) {
		size_t printable = printable_length((const unsigned char *)name + i, len - i);
		char escape[sizeof("\\xff")];

		if (printable) {
			if (name[i] == '"' || name[i] == '\\')
				extmem_strings_puts(strings, "\\");
			extmem_strings_put(strings, name + i, printable);
			i += printable;
		} else {
			snprintf(escape, sizeof(escape), "\\x%02x", (unsigned char)name[i++]);
			extmem_strings_puts(strings, escape);
		}
	}
	if (i < len)
		extmem_strings_puts(strings, "...");
	extmem_strings_puts(strings, after);
}

static bool is_identifier(const char *name, size_t len)
{
	if (!len || len > MAX_SHOWN)
		return false;

	for (size_t i = 0; i < len; i++) {
		char c = name[i];

		if (!(c >= 'a' && c <= 'z') && !(c >= 'A' && c <= 'Z') && c != '_' && c != '$' &&
		    !(i && c >= '0' && c <= '9'))
			return false;
	}
	return true;
}

uint32_t extmem_edge_step(struct extmem_strings *strings, const struct extmem_edge *edge, bool root)
{
	size_t len;

	if (edge->kind == EXTMEM_EDGE_INDEX || edge->kind == EXTMEM_EDGE_ENTRY) {
		extmem_strings_puts(strings, "[*]");
		return extmem_strings_end(strings);
	}

	len = name_length(edge);
	if (root) {
		put_escaped(strings, "", edge->name, len, "");
	} else if (edge->kind == EXTMEM_EDGE_INTERNAL) {
		put_escaped(strings, ".<", edge->name, len, ">");
	} else if (is_identifier(edge->name, len)) {
		extmem_strings_puts(strings, ".");
		extmem_strings_put(strings, edge->name, len);
	} else {
		put_escaped(strings, "[\"", edge->name, len, "\"]");
	}
	return extmem_strings_end(strings);
}
