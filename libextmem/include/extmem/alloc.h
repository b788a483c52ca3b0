/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* Counted allocation. Include <extmem.h>. */
#ifndef EXTMEM_ALLOC_H
#define EXTMEM_ALLOC_H

/**
 * extmem_malloc() - malloc(), charged to a type
 * @type: the type.
 * @size: the bytes.
 *
 * Return: a block for extmem_free(), or NULL with the counters unchanged.
 */
EXTMEM_FAST void *extmem_malloc(struct extmem_type *type, size_t size);

/**
 * extmem_calloc() - calloc(), charged to a type
 * @type: the type.
 * @count: the number of elements.
 * @size: the size of each.
 *
 * Return: as extmem_malloc().
 */
EXTMEM_API void *extmem_calloc(struct extmem_type *type, size_t count, size_t size);

/**
 * extmem_aligned_alloc() - aligned_alloc(), charged to a type
 * @type: the type.
 * @alignment: a power of two.
 * @size: the bytes.
 *
 * Return: as extmem_malloc().
 */
EXTMEM_API void *extmem_aligned_alloc(struct extmem_type *type, size_t alignment, size_t size);

/**
 * extmem_realloc() - realloc(), charged to a type
 * @type: the type.
 * @block: a counted block, or NULL. It keeps only malloc()'s alignment.
 * @size: the new size; 0 gives an empty block, not NULL.
 *
 * Return: the block, or NULL with @block and the counters unchanged.
 */
EXTMEM_API void *extmem_realloc(struct extmem_type *type, void *block, size_t size);

/**
 * extmem_free() - free a counted block
 * @block: the block, or NULL.
 */
EXTMEM_FAST void extmem_free(void *block);

/**
 * extmem_free_later() - free a counted block on a background thread
 * @block: the block, or NULL.
 *
 * The first call starts the thread. A block counts until it is really freed,
 * and every collection drains the queue. Blocks under 4 KiB, and all blocks if
 * there can be no thread, are freed at once.
 */
EXTMEM_API void extmem_free_later(void *block);

#endif /* EXTMEM_ALLOC_H */
