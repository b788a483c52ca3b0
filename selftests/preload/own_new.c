// SPDX-License-Identifier: GPL-2.0-only
/* A program's own basic operator new and delete. free() would abort on one of their blocks. */
#include <stdlib.h>

#define HEADER	16

void *own_new(size_t size) __asm__("_Znwm");
void own_delete(void *block) __asm__("_ZdlPv");

void *own_new(size_t size)
{
	char *header = calloc(1, HEADER + size);

	return header + HEADER;
}

void own_delete(void *block)
{
	free(block ? (char *)block - HEADER : NULL);
}
