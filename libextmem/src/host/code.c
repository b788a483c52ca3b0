// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
#include <link.h>
#include <string.h>

#include "code.h"

/* For a library by its name, or else by an address in it. */
struct search {
	const char *name;
	uintptr_t address;
	struct extmem_span span;
};

static bool spans(const struct extmem_span *span, uintptr_t address)
{
	return address >= span->start && address < span->end;
}

static int try_library(struct dl_phdr_info *info, size_t size __attribute__((unused)), void *data)
{
	struct extmem_span span = { UINTPTR_MAX, 0 };
	const char *slash = strrchr(info->dlpi_name, '/');
	struct search *search = data;

	for (int i = 0; i < info->dlpi_phnum; i++) {
		uintptr_t start = info->dlpi_addr + info->dlpi_phdr[i].p_vaddr;

		if (info->dlpi_phdr[i].p_type != PT_LOAD)
			continue;
		span.start = MIN(span.start, start);
		span.end = MAX(span.end, start + info->dlpi_phdr[i].p_memsz);
	}
	if (search->name ? strcmp(slash ? slash + 1 : info->dlpi_name, search->name) != 0 :
			   !spans(&span, search->address))
		return 0;
	search->span = span;
	return 1;
}

static void append(struct extmem_code *code, struct extmem_span span)
{
	if (code->count == ARRAY_SIZE(code->spans))
		return;
	if (code->count == ARRAY_SIZE(code->spans) - 1)
		span = (struct extmem_span){ 0, UINTPTR_MAX };
	code->spans[code->count] = span;
	/* Pairs with the load in extmem_code_has(). */
	__atomic_store_n(&code->count, code->count + 1, __ATOMIC_RELEASE);
}

bool extmem_code_add_file(struct extmem_code *code, const char *name)
{
	struct search search = { .name = name };

	if (!dl_iterate_phdr(try_library, &search))
		return false;
	append(code, search.span);
	return true;
}

void extmem_code_add(struct extmem_code *code, const void *address)
{
	uintptr_t at = (uintptr_t)address;
	struct search search = { .address = at, .span = { at, at + 1 } };

	dl_iterate_phdr(try_library, &search);
	append(code, search.span);
}

bool extmem_code_has(const struct extmem_code *code, const void *address)
{
	unsigned int count = __atomic_load_n(&code->count, __ATOMIC_ACQUIRE);

	for (unsigned int i = 0; i < count; i++)
		if (spans(&code->spans[i], (uintptr_t)address))
			return true;
	return false;
}
