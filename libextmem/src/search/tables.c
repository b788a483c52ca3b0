// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/* A search runs when memory is short, so these report a failure and never abort. */

#include <stdlib.h>
#include <string.h>

#include "../base/util.h"
#include "search.h"

#define MIN_BITS	6

void *extmem_array_grow(struct extmem_array *array, size_t size, size_t count)
{
	size_t first = (size_t)array->last + 1;

	if (count > INT32_MAX - first)
		return NULL;

	if (first + count > array->capacity) {
		size_t capacity = (first + count) * 3 / 2 + (1 << MIN_BITS);
		void *data = reallocarray(array->data, capacity, size);

		if (!data)
			return NULL;
		if (!array->data)
			memset(data, 0, size);
		array->data = data;
		array->capacity = capacity;
	}
	array->last += count;
	return (char *)array->data + first * size;
}

/* The key is in halves so that an entry needs no padding. */
struct extmem_map_entry {
	uint32_t high;
	uint32_t low;
	uint32_t value;
};

static struct extmem_map_entry *map_probe(const struct extmem_map *map, uint64_t key)
{
	size_t mask = ((size_t)1 << map->bits) - 1;

	for (size_t i = hash_address(key, map->bits);; i = (i + 1) & mask) {
		struct extmem_map_entry *entry = &map->entries[i];

		if (!entry->value || extmem_map_pair(entry->high, entry->low) == key)
			return entry;
	}
}

static bool map_grow(struct extmem_map *map)
{
	struct extmem_map next = { .used = map->used,
				   .bits = map->bits ? map->bits + 1 : MIN_BITS };

	next.entries = calloc((size_t)1 << next.bits, sizeof(*next.entries));
	if (!next.entries)
		return false;

	for (size_t i = 0; map->entries && i < (size_t)1 << map->bits; i++) {
		const struct extmem_map_entry *entry = &map->entries[i];

		if (entry->value)
			*map_probe(&next, extmem_map_pair(entry->high, entry->low)) = *entry;
	}
	free(map->entries);
	*map = next;
	return true;
}

uint32_t extmem_map_get(const struct extmem_map *map, uint64_t key)
{
	return map->entries ? map_probe(map, key)->value : 0;
}

uint32_t *extmem_map_slot(struct extmem_map *map, uint64_t key)
{
	struct extmem_map_entry *entry;

	if (map->used >= ((size_t)1 << map->bits) / 4 * 3 && !map_grow(map))
		return NULL;

	entry = map_probe(map, key);
	if (!entry->value) {
		entry->high = key >> 32;
		entry->low = key;
		map->used++;
	}
	return &entry->value;
}

void extmem_strings_put(struct extmem_strings *strings, const char *piece, size_t len)
{
	char *space = extmem_array_grow(&strings->text, 1, len);

	if (!space)
		strings->failed = true;
	else if (len)
		memcpy(space, piece, len);
}

void extmem_strings_puts(struct extmem_strings *strings, const char *piece)
{
	extmem_strings_put(strings, piece, strlen(piece));
}

const char *extmem_strings_exported(const struct extmem_strings *strings, uint32_t n,
				    const void *copy, size_t *len)
{
	const uint32_t *end = extmem_array_at(&strings->ends, uint32_t, n);

	if (len)
		*len = end[0] - end[-1] - 1;
	return (const char *)copy + end[-1] + 1;
}

const char *extmem_strings_get(const struct extmem_strings *strings, uint32_t n, size_t *len)
{
	return extmem_strings_exported(strings, n, strings->text.data, len);
}

static uint64_t fnv1a(const char *text, size_t len)
{
	uint64_t hash = 0xcbf29ce484222325;

	while (len--)
		hash = (hash ^ (unsigned char)*text++) * 0x100000001b3;
	return hash;
}

uint32_t extmem_strings_end(struct extmem_strings *strings)
{
	const char *text;
	uint32_t *end;
	size_t len;

	extmem_strings_put(strings, "", 1);
	end = strings->failed ? NULL : extmem_array_add(&strings->ends, uint32_t);
	if (!end)
		return 0;
	*end = strings->text.last;
	text = extmem_strings_get(strings, strings->ends.last, &len);

	for (uint64_t hash = fnv1a(text, len);; hash++) {
		uint32_t *n = extmem_map_slot(&strings->by_hash, hash);
		const char *other;
		size_t other_len;

		if (!n)
			return 0;
		if (!*n) {
			*n = strings->ends.last;
			return *n;
		}
		other = extmem_strings_get(strings, *n, &other_len);
		if (other_len == len && !memcmp(other, text, len)) {
			strings->text.last = end[-1];
			strings->ends.last--;
			return *n;
		}
	}
}

void *extmem_strings_export(const struct extmem_strings *strings, size_t head)
{
	size_t len = (size_t)strings->text.last + 1;
	char *block = malloc(head + len);

	if (block && strings->text.data)
		memcpy(block + head, strings->text.data, len);
	return block;
}

void extmem_strings_free(struct extmem_strings *strings)
{
	free(strings->text.data);
	free(strings->ends.data);
	free(strings->by_hash.entries);
}
