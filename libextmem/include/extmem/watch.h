/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/* Watch mode: native bytes that nobody charges. Include <extmem.h>. */
#ifndef EXTMEM_WATCH_H
#define EXTMEM_WATCH_H

#define EXTMEM_WATCH_TYPE	"(unreported)"
#define EXTMEM_WATCH_THREAD	(1U << 0)
#define EXTMEM_WATCH_MAPPED	(1U << 1)

struct extmem_watch;

/**
 * struct extmem_watch_opts - how to estimate unreported bytes
 * @size: ``sizeof(struct extmem_watch_opts)``.
 * @ctx: passed to @managed.
 * @managed: returns the resident bytes of the runtime's own heap, which are left
 *	out of the estimate. Called on the thread that samples. NULL for none.
 * @flags: %EXTMEM_WATCH_THREAD samples from the library's service thread, which
 *	never wakes in an idle program. @managed must then be safe on any thread.
 *	%EXTMEM_WATCH_MAPPED says that the runtime maps its heap, and does not take
 *	it from malloc().
 */
struct extmem_watch_opts {
	size_t size;
	void *ctx;
	uint64_t (*managed)(void *ctx);
	uint64_t flags;
};

/**
 * extmem_watch_create() - charge a heap with the resident memory that nobody reports
 * @heap: the heap. The estimate appears as its type %EXTMEM_WATCH_TYPE.
 * @opts: NULL for the defaults.
 * @watchp: receives the watch.
 *
 * Bytes that any heap has charged are left out, so they count once, and so is
 * what was in use before the first watch. The watches of one process divide the
 * estimate's growth by the recent CPU time of the threads that made them.
 *
 * Return: 0, ``-EINVAL``, ``-ENOMEM``, ``-EAGAIN`` if there can be no thread, or
 * an error of extmem_type().
 */
EXTMEM_API int extmem_watch_create(struct extmem_heap *heap, const struct extmem_watch_opts *opts,
				   struct extmem_watch **watchp);

/**
 * extmem_watch_sample() - refresh the estimate, if that is worth its cost now
 * @watch: the watch. This is an allocation point, for any thread.
 *
 * Most calls only read the clock; the others read ``/proc/self/statm``. After
 * fork() the child's first call restarts the estimate from zero, and the service
 * thread if the watch uses it.
 *
 * Return: %EXTMEM_OK, %EXTMEM_PENDING, or ``-EAGAIN`` if the thread could not restart.
 */
EXTMEM_API int extmem_watch_sample(struct extmem_watch *watch);

/**
 * extmem_watch_collected() - refresh the estimate once finalizers have run
 * @watch: the watch, or NULL.
 *
 * Call it at the end of ``collect``, or before extmem_collected().
 */
EXTMEM_API void extmem_watch_collected(struct extmem_watch *watch);

/**
 * extmem_watch_destroy() - stop watching, before the heap is destroyed
 * @watch: the watch, or NULL.
 */
EXTMEM_API void extmem_watch_destroy(struct extmem_watch *watch);

#endif /* EXTMEM_WATCH_H */
